setlocal commentstring=//\ %s comments=:///,:// iskeyword+=- expandtab shiftwidth=4
let b:undo_ftplugin = "setlocal commentstring< comments< iskeyword< expandtab< shiftwidth<"
