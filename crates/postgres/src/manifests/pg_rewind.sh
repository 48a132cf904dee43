#!/bin/sh
# Stands first on Patroni's path. A rewind that is cut short leaves files of two servers, which PostgreSQL may refuse
# forever or, worse, accept. So those are erased, and Patroni clones. One that fails before its first change costs nothing.
#
# It is a part of the pod template, less the lines of comment, so a change to the code needs a new Edition.
data=/pgdata/data
# Among the data, so that it goes with that in a restore. The rewind has listed the files by then, and leaves it.
# Its dot keeps it out of the glob below, so that it goes last.
mark=$data/.half-rewound

erase_if_marked() {
    [ -e $mark ] || return 0
    echo "trueup: erasing what a failed rewind has left, to clone the primary" >&2
    rm -rf /pgwal/data /tablespaces/*/data /pgdata/data/* && rm -rf $data
}

# As the container starts, for a rewind that ended with the last one.
if [ "$1" = --tidy ]; then
    erase_if_marked
    exit
fi

{
    PATH=${PATH#*:} LC_ALL=C pg_rewind "$@" --progress
    echo "pg_rewind ended with $?"
} 2>&1 | {
    while IFS= read -r line; do
        case $line in
        "pg_rewind: need to copy "*) : >$mark && sync $mark $data ;;
        "pg_rewind ended with 0") rm -f $mark && exit ;;
        esac
        printf '%s\n' "$line"
    done
    erase_if_marked
    exit 1
}
