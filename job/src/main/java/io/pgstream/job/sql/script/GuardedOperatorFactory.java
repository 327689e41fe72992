package io.pgstream.job.sql.script;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.flink.api.common.operators.ProcessingTimeService.ProcessingTimeCallback;
import org.apache.flink.streaming.api.operators.ChainingStrategy;
import org.apache.flink.streaming.api.operators.OperatorAttributes;
import org.apache.flink.streaming.api.operators.StreamOperator;
import org.apache.flink.streaming.api.operators.StreamOperatorFactory;
import org.apache.flink.streaming.api.operators.StreamOperatorParameters;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeService;
import org.apache.flink.streaming.runtime.tasks.ProcessingTimeServiceAware;
import org.jspecify.annotations.Nullable;

/**
 * Makes an operator whose failures pass a {@link FailurePolicy} before Flink logs them. It is a
 * proxy, since Flink tells what an operator can do by the interfaces that it has.
 */
record GuardedOperatorFactory<T>(StreamOperatorFactory<T> factory, FailurePolicy policy)
    implements StreamOperatorFactory<T>, ProcessingTimeServiceAware {
  /** The calls in which an operator computes rows: for its input, a timer or a buffered batch. */
  private static final Pattern COMPUTING =
      Pattern.compile(
          "process(Element|Watermark)\\d?|onProcessingTime|prepareSnapshotPreBarrier|endInput|finish");

  @Override
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Flink's signature.
  public <O extends StreamOperator<T>> O createStreamOperator(
      StreamOperatorParameters<T> parameters) {
    ProcessingTimeService timers =
        (ProcessingTimeService) guarded(parameters.getProcessingTimeService());
    if (factory instanceof ProcessingTimeServiceAware aware) {
      aware.setProcessingTimeService(timers);
    }
    StreamOperator<T> operator =
        factory.createStreamOperator(
            new StreamOperatorParameters<>(
                parameters.getContainingTask(),
                parameters.getStreamConfig(),
                parameters.getOutput(),
                () -> timers,
                parameters.getOperatorEventDispatcher(),
                parameters.getMailboxExecutor()));
    return (O) guarded(operator);
  }

  private Object guarded(Object target) {
    Set<Class<?>> interfaces = new LinkedHashSet<>();
    for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
      interfaces.addAll(List.of(type.getInterfaces()));
    }
    interfaces.removeIf(type -> !Modifier.isPublic(type.getModifiers()));
    InvocationHandler handler = (proxy, method, arguments) -> call(target, method, arguments);
    return Proxy.newProxyInstance(
        target.getClass().getClassLoader(), interfaces.toArray(Class<?>[]::new), handler);
  }

  private @Nullable Object call(Object target, Method method, Object @Nullable [] arguments)
      throws Throwable {
    if (target instanceof ProcessingTimeService && arguments != null) {
      for (int i = 0; i < arguments.length; i++) {
        if (arguments[i] instanceof ProcessingTimeCallback callback) {
          arguments[i] = guarded(callback);
        }
      }
    }
    try {
      Object result = method.invoke(target, arguments);
      // An operator with many inputs takes its rows through these.
      return result instanceof List<?> inputs && method.getName().equals("getInputs")
          ? inputs.stream().map(this::guarded).toList()
          : result;
    } catch (InvocationTargetException e) {
      Throwable failure = e.getTargetException();
      throw COMPUTING.matcher(method.getName()).matches() ? policy.inPlaceOf(failure) : failure;
    }
  }

  /**
   * The parameters have the same service. Flink quiesces it only for a factory with this method.
   */
  @Override
  public void setProcessingTimeService(ProcessingTimeService timers) {}

  @Override
  public void setChainingStrategy(ChainingStrategy strategy) {
    factory.setChainingStrategy(strategy);
  }

  @Override
  public ChainingStrategy getChainingStrategy() {
    return factory.getChainingStrategy();
  }

  @Override
  @SuppressWarnings("rawtypes") // Flink's signature.
  public Class<? extends StreamOperator> getStreamOperatorClass(ClassLoader classes) {
    return factory.getStreamOperatorClass(classes);
  }

  @Override
  public OperatorAttributes getOperatorAttributes() {
    return factory.getOperatorAttributes();
  }
}
