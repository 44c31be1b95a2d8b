# Turns a shell script into a C string, without its comments.
/^ *#/d
s/[\\"?]/\\&/g
s/.*/"&\\n"/
