package io.pgstream.udfs.functions;

import io.pgstream.udfs.json.InvalidValueException;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.inference.ArgumentTypeStrategy;
import org.apache.flink.table.types.inference.CallContext;
import org.apache.flink.table.types.inference.InputTypeStrategies;
import org.apache.flink.table.types.inference.TypeInference;

/** The types that the functions take and give. */
final class Signatures {
  static final ArgumentTypeStrategy STRING = InputTypeStrategies.explicit(DataTypes.STRING());

  /** A string as Flink holds it, which spares an envelope being decoded and encoded again. */
  static final DataType UTF8_TYPE = DataTypes.STRING().bridgedTo(StringData.class);

  static final ArgumentTypeStrategy UTF8 = InputTypeStrategies.explicit(UTF8_TYPE);

  private Signatures() {}

  /**
   * @param check looks at the constant arguments while the query is planned
   */
  static TypeInference of(
      DataType result, Consumer<CallContext> check, ArgumentTypeStrategy... arguments) {
    return TypeInference.newBuilder()
        .inputTypeStrategy(InputTypeStrategies.sequence(arguments))
        .outputTypeStrategy(
            call -> {
              try {
                check.accept(call);
              } catch (InvalidValueException e) {
                throw new ValidationException(e.getMessage());
              }
              return Optional.of(result);
            })
        .build();
  }

  static Optional<String> constant(CallContext call, int index) {
    return call.isArgumentLiteral(index)
        ? call.getArgumentValue(index, String.class)
        : Optional.empty();
  }
}
