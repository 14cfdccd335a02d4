if exists("b:current_syntax") | finish | endif

syntax iskeyword @,48-57,_,-
syntax keyword pipelineItem import level property enum option let required pass adaptor predicate
syntax keyword pipelineItem hook pipeline target extends with extension for tune except
syntax keyword pipelineStep if when else repeat parallel barrier enter reject sealed super as in fn
syntax keyword pipelineStep requires provides destroys runs inside outside
syntax keyword pipelineEdit override without insertBefore insertAfter disablePass replacePass set default
syntax keyword pipelineType bool int string
syntax keyword pipelineConstant true false O0 O1 O2 O3 Os Oz once at-most-once at-least-once any
" It takes the name too, so that `x86::set` holds no keyword.
syntax match pipelinePrefixed /\<\%(\k\+::\)\+\k*/
syntax match pipelineNumber /\<-\?\d\+\>/
syntax region pipelineString start=/"/ skip=/\\./ end=/"/ oneline
syntax match pipelineComment "//.*" contains=@Spell
syntax match pipelineDocs "///.*" contains=@Spell
syntax region pipelineBlockComment start="/\*" end="\*/" contains=pipelineBlockComment,@Spell

highlight default link pipelineItem Structure
highlight default link pipelineStep Keyword
highlight default link pipelineEdit Statement
highlight default link pipelineType Type
highlight default link pipelineConstant Constant
highlight default link pipelinePrefixed Identifier
highlight default link pipelineNumber Number
highlight default link pipelineString String
highlight default link pipelineComment Comment
highlight default link pipelineBlockComment Comment
highlight default link pipelineDocs SpecialComment

let b:current_syntax = "pipeline"
