# shellcheck shell=bash
# Completion for bash. `tarn --complete` knows the commands, and asks the server for names.
# Those are other people's text: they are quoted here, and never evaluated.

_tarn() {
    local line=${COMP_LINE:0:COMP_POINT} kind word
    # Bash replaces only $2, which begins after an open quote, or after any = or : in the word.
    local before=${line%"$2"}
    local kept=${before##*[[:space:]]}

    COMPREPLY=()
    {
        read -r kind
        while IFS= read -r word; do
            case $kept in
            *\')
                word=${word#"${kept%?}"}
                word=${word//\'/\'\\\'\'}
                ;;
            *\")
                word=${word#"${kept%?}"}
                [[ $word != *[\"\$\`\\!]* ]] || continue
                ;;
            *) printf -v word %q "${word#"$kept"}" ;;
            esac
            COMPREPLY+=("$word")
        done
    } < <("${1/#\~\//$HOME/}" --complete "$line" 2>/dev/null)
    if [[ $kind == files ]]; then
        compopt -o default
    fi
}

complete -F _tarn tarn
