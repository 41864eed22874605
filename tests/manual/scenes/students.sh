# A student's clone, with their tests and a correct compiler.
make_clone
printf 'hatch:\n\t@ln -s %s hatch\n' "$(type -P hatch)" >Makefile
mkdir test_code
echo '1 + 2' >test_code/sum.bird
echo '1 + true' >test_code/sum_bool.bird
echo 'ghost' >test_code/ghost.bird
mkdir -p src/tests
echo '[test_success "test_code/sum.bird" "3"]' >src/tests/tests.ml

# A compiler that skips the right side of `false && ...`.
cat >lazy <<'END'
#!/bin/sh
sed -E 's/false && (print\([^()]*\))/(if false then \1 else false)/g' "$1" >hcase.bird
exec hatch hcase.bird
END
chmod +x lazy
