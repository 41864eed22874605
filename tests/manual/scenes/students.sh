# A student's clone, with a test and a correct compiler.
make_clone
ln -s "$(type -P hatch)" hatch
mkdir tests
echo '1 + 2' >tests/sum.bird

# A compiler that skips the right side of `false && ...`.
cat >lazy <<'END'
#!/bin/sh
sed -E 's/false && (print\([^()]*\))/(if false then \1 else false)/g' "$1" >hcase.bird
exec hatch hcase.bird
END
chmod +x lazy
