import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.util.*;
import javax.lang.model.element.*;
import javax.tools.*;

/** Prints each method and each call as javac resolves it, one to a line. The arguments are the source files. */
public class Calls {
    public static void main(String[] paths) throws Exception {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        var files = compiler.getStandardFileManager(null, null, null).getJavaFileObjects(paths);
        var options = List.of("-proc:none", "--should-stop=ifError=FLOW");
        JavacTask task = (JavacTask) compiler.getTask(null, null, problem -> {}, options, null, files);
        Trees trees = Trees.instance(task);
        var units = task.parse();
        task.analyze();
        Map<Element, Integer> numbers = new HashMap<>();
        for (CompilationUnitTree unit : units) {
            new TreePathScanner<Void, Integer>() {
                int number(Element method) {
                    return numbers.computeIfAbsent(method, unseen -> numbers.size());
                }

                @Override
                public Void visitMethod(MethodTree method, Integer caller) {
                    long start = trees.getSourcePositions().getStartPosition(unit, method);
                    long end = trees.getSourcePositions().getEndPosition(unit, method);
                    Element element = trees.getElement(getCurrentPath());
                    if (end < 0 || element == null || element.getKind() != ElementKind.METHOD) {
                        return super.visitMethod(method, null);
                    }
                    System.out.printf("def\t%d\t%s\t%s\t%d\t%d%n", number(element), unit.getSourceFile().getName(),
                        method.getName(), unit.getLineMap().getLineNumber(start), unit.getLineMap().getLineNumber(end));
                    return super.visitMethod(method, number(element));
                }

                @Override
                public Void visitMethodInvocation(MethodInvocationTree call, Integer caller) {
                    Element callee = trees.getElement(new TreePath(getCurrentPath(), call.getMethodSelect()));
                    if (caller != null && callee instanceof ExecutableElement) {
                        System.out.printf("call\t%d\t%d%n", caller, number(callee));
                    }
                    return super.visitMethodInvocation(call, caller);
                }
            }.scan(unit, null);
        }
    }
}
