# The table of calls has `hatch submit`.
make_clone
