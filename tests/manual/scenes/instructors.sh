# A suite, a class of two, the folders that Gradescope gives an autograder, and a clone with a submission.
mkdir -p test_code class/{ada,'Bo Li'} source submission
echo '(1, 2)[1]' >test_code/pair.bird
cp -r test_code source/tests
printf 'hatch:\n\t@ln -s %s hatch\n' "$(type -P hatch)" >submission/Makefile
for student in class/*; do cp submission/Makefile "$student"; done
touch class/roster.csv
cp submission/Makefile .
mkdir -p src/tests
echo '[test_success "test_code/pair.bird" "2"]' >src/tests/tests.ml
make_clone
if $has_tools; then hatch submit -a falcon; fi
