import java.lang.reflect.Method;

/**
 * Runs sample0.Main, sample1.Main and so on, each with the words of one argument. After what each prints
 * come a NUL, the name of the exception that ended it if one did, and another NUL.
 */
public class Batch {
    public static void main(String[] samples) throws ReflectiveOperationException {
        for (int number = 0; number < samples.length; number++) {
            String ending = "";
            try {
                Method main = Class.forName("sample" + number + ".Main").getMethod("main", String[].class);
                main.setAccessible(true);
                main.invoke(null, (Object) samples[number].split(" "));
            } catch (java.lang.reflect.InvocationTargetException | ExceptionInInitializerError wrapped) {
                ending = wrapped.getCause().getClass().getSimpleName();
            }
            System.out.print("\0" + ending + "\0");
        }
        System.out.flush();
    }
}
