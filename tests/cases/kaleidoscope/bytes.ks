# putchard truncates, and wraps modulo 256.
extern putchard(c);
putchard(256 + 72.9) + putchard(105.5 - 512 - 1) + putchard(10);

# out: Hi
# out: 0.000000
