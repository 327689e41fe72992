package io.pgstream.job.config.plugin;

import java.util.HashSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;

/** Reads and changes the class names in a class file. Names here have dots, as in Java. */
final class Bytecode {
  private static final Pattern CLASS_NAME = Pattern.compile("(?:[a-z]\\w*\\.)++[A-Z][\\w$]*");

  private Bytecode() {}

  /** A string that is a class's name changes too, since that is how a SASL mechanism is listed. */
  static byte[] renamed(byte[] classFile, UnaryOperator<String> rename) {
    Remapper names =
        new Remapper(Opcodes.ASM9) {
          @Override
          public String map(String name) {
            return rename.apply(name.replace('/', '.')).replace('.', '/');
          }

          @Override
          public Object mapValue(Object value) {
            return value instanceof String text && CLASS_NAME.matcher(text).matches()
                ? rename.apply(text)
                : super.mapValue(value);
          }
        };
    ClassWriter out = new ClassWriter(0);
    new ClassReader(classFile).accept(new ClassRemapper(out, names), 0);
    return out.toByteArray();
  }

  /** Every name that a renaming could change. */
  static Set<String> mentioned(byte[] classFile) {
    Set<String> names = new HashSet<>();
    renamed(
        classFile,
        name -> {
          names.add(name);
          return name;
        });
    return names;
  }

  /**
   * The classes whose methods it calls. Others that it mentions, such as annotations, may be
   * absent.
   */
  static Set<String> called(byte[] classFile) {
    Set<String> names = new TreeSet<>();
    MethodVisitor calls =
        new MethodVisitor(Opcodes.ASM9) {
          @Override
          public void visitMethodInsn(
              int opcode, String owner, String name, String type, boolean isInterface) {
            if (!owner.startsWith("[")) {
              names.add(owner.replace('/', '.'));
            }
          }
        };
    ClassVisitor methods =
        new ClassVisitor(Opcodes.ASM9) {
          @Override
          public MethodVisitor visitMethod(
              int access,
              String name,
              String type,
              @Nullable String signature,
              String @Nullable [] exceptions) {
            return calls;
          }
        };
    new ClassReader(classFile).accept(methods, 0);
    return names;
  }
}
