# A suite, a class of two, the folders that Gradescope gives an autograder, and a clone with a submission.
mkdir -p tests class/{ada,'Bo Li'} source submission
echo '(1, 2)[1]' >tests/pair.bird
cp -r tests source
for student in class/*; do ln -s "$(type -P hatch)" "$student/hatch"; done
touch class/roster.csv
printf 'hatch:\n\t@ln -s %s hatch\n' "$(type -P hatch)" >submission/Makefile
make_clone
if $has_tools; then hatch submit -a falcon; fi
