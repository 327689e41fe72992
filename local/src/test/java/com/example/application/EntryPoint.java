package com.example.application;

import java.io.File;
import java.util.Arrays;
import org.apache.flink.client.deployment.application.ApplicationClusterEntryPoint;
import org.apache.flink.client.program.PackagedProgram;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.runtime.resourcemanager.StandaloneResourceManagerFactory;

/**
 * Starts Flink's JobManager in application mode. Flink's own starters, for containers, Kubernetes
 * and YARN, extend the same class, and differ in where they find the jar and the TaskManagers.
 */
public final class EntryPoint extends ApplicationClusterEntryPoint {
  private EntryPoint(Configuration settings, PackagedProgram program) {
    super(settings, program, StandaloneResourceManagerFactory.getInstance());
  }

  @Override
  protected boolean supportsReactiveMode() {
    return true;
  }

  /** Takes {@code --configDir FOLDER}, the jar, and the jar's arguments. */
  public static void main(String[] arguments) throws Exception {
    Configuration settings = GlobalConfiguration.loadConfiguration(arguments[1]);
    PackagedProgram program =
        PackagedProgram.newBuilder()
            .setConfiguration(settings)
            .setJarFile(new File(arguments[2]))
            .setArguments(Arrays.copyOfRange(arguments, 3, arguments.length))
            .build();
    configureExecution(settings, program);
    runClusterEntrypoint(new EntryPoint(settings, program));
  }
}
