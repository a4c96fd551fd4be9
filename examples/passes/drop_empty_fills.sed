# Right, and on plain text: drops the fills that have no width or no rows. Run it with `sed -E -f`.
/^ *fill [^[]*\[([0-9]+):\1[],]/d
/^ *fill .*rows=0,/d
