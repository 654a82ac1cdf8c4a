# Completion for the vfs command. Commands and options come from its own help.
# shellcheck shell=bash

_vfs_complete() {
    local word=$2 previous command='' each commands words=''
    local program=${1/#\~\//$HOME/} at=$((COMP_CWORD - 1))
    # Bash breaks words at each colon, so go back to the one before the whole device list.
    [[ ${COMP_WORDS[COMP_CWORD]} == : ]] && word='' && at=$COMP_CWORD
    while ((at > 1)) && [[ ${COMP_WORDS[at]} == : ]]; do at=$((at - 2)); done
    previous=${COMP_WORDS[at]}
    commands=$("$program" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p')
    for each in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ -z $command && $'\n'$commands$'\n' == *$'\n'"$each"$'\n'* ]] && command=$each
    done
    case $previous in
    -d | --devices | test-device) words=$("$program" plugins 2>/dev/null | grep -o '^[a-z0-9_-]\+') ;;
    --format) words='v1 v3' ;;
    -c | --config | -m | --mount | -w | --writable | -o) ;;
    *)
        if [[ $word == -* ]]; then
            words=$("$program" ${command:+"$command"} --help 2>/dev/null | grep -o -- ' --[a-z-]\+')
        elif [[ -z $command ]]; then
            words=$commands
        fi
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _vfs_complete vfs
