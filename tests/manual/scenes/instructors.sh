# A suite, a class of two, the folders that Gradescope gives an autograder, and a clone with a submission.
mkdir -p tests class/{ada,'Bo Li'} source submission
echo '(1, 2)[1]' >tests/pair.bird
cp -r tests source
printf 'hatch:\n\t@ln -s %s hatch\n' "$(type -P hatch)" >submission/Makefile
for student in class/*; do cp submission/Makefile "$student"; done
touch class/roster.csv
make_clone
if $has_tools; then hatch submit -a falcon; fi
