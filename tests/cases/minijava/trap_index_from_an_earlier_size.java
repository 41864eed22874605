// An array exists, but an earlier value of its size may still have been negative.
class M { public static void main(String[] s) {
  int x = 0; int k = 0;
  while (k < s.length) {
    int size = Integer.parseInt(s[k]);
    if (k == 1) {
      int[] a = new int[size];
      if (x <= size) { int j = x - 1; if (j >= 0) { a[j] = 7; System.out.println(j); } else {} } else {}
    } else {}
    x = size; k = k + 1;
  }
} }
// args: -2147483648 5
// exit: 1
