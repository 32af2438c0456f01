if exists('b:current_syntax')
  finish
endif

syntax case ignore
syntax iskeyword @,48-57,_,.

" A word is a key only before `=`: `fwd` and `input` are values too.
syntax match convspecSetting /\<[a-z_.]\+\ze\s*==\@!/ contains=convspecKey
syntax keyword convspecKey contained dir direction type dtype layout input filter batch output stride pad
syntax keyword convspecKey contained padding pad_end padding_end dilation groups mode compute math input.type
syntax keyword convspecKey contained input.dtype filter.type filter.dtype output.type output.dtype
syntax keyword convspecKey contained input.layout filter.layout output.layout input.strides output.strides
syntax keyword convspecKey contained input.offset filter.offset output.offset alpha beta values seed probe
syntax keyword convspecKey contained transposed output_pad output_padding scale residual residual.buffer bias
syntax keyword convspecKey contained activation algo algorithm workspace tolerance repeat timeout tags tag gap recorded spatial
syntax keyword convspecKey contained expect skip cover summary fwd dgrad wgrad status cause cudnn sm reach
syntax keyword convspecKey contained condition kernel cublaslt tracker tested precision recall gone moved

syntax keyword convspecStatement test suite preset nextgroup=convspecName skipwhite
syntax match convspecStatement /\<fault\ze\s\+\%(\w\+\|"[^"]*"\)\s*{/ nextgroup=convspecName skipwhite
syntax keyword convspecStatement let nextgroup=convspecName skipwhite
syntax keyword convspecStatement use with where when
syntax keyword convspecOperator and or not by
syntax match convspecFunction /\h\w*\ze(/
syntax match convspecNumber /\w\@1<!\d\%(e[+-]\d\|\w\|\.\d\)*/
syntax match convspecName /\w\+/ contained
syntax region convspecText start=/"/ skip=/\\./ end=/"/ end=/$/
syntax match convspecComment /#.*/ contains=@Spell

highlight default link convspecKey Type
highlight default link convspecStatement Statement
highlight default link convspecOperator Operator
highlight default link convspecFunction Function
highlight default link convspecNumber Number
highlight default link convspecName Identifier
highlight default link convspecText String
highlight default link convspecComment Comment

let b:current_syntax = 'convspec'
