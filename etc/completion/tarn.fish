# Completion for fish. `tarn --complete` knows the commands, and asks the server for names.

function __tarn_complete
    set -l program (commandline --tokenize --current-process)[1]
    set -l offers ($program --complete (commandline --cut-at-cursor --current-process | string collect) 2>/dev/null)

    if test "$offers[1]" = files
        __fish_complete_path (commandline --cut-at-cursor --current-token | string replace --regex -- '^--[^=]*=' '')
    else
        string join \n -- $offers[2..]
    end
end

complete --command tarn --no-files --arguments '(__tarn_complete)'
