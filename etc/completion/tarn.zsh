#compdef tarn
# Completion for zsh. `tarn --complete` knows the commands, and asks the server for names.

local -a offers
offers=("${(@f)$(${~${(Q)words[1]}} --complete "${(j: :)words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)}")

if [[ $offers[1] == files ]]; then
    compset -P '--*='
    _files
else
    compadd -- "${(@)offers[2,-1]}"
fi
