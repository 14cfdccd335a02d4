//! `pipeline!(Level { … })`: steps that are Rust expressions. `rustc` parses and checks those, so this only has to
//! find where each step ends.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

use super::header::{Header, string};
use super::host::Error;
use crate::limits;

/// `pipeline!(LEVEL { STEPS })`
pub fn expand_expression(input: TokenStream) -> TokenStream {
    let expanded = Header::parse(input).and_then(|(header, tokens)| match split_block(&tokens) {
        Some((level, body, [])) if is_path(level) => {
            let runtime = header.runtime();
            let (expander, level) = (Expander { rt: quote!(#runtime::__private) }, quote!(#(#level)*));
            let steps = expander.steps(&level, body, 0)?;
            Ok(quote!(#runtime::Sequence::<#level, _>::__new(#steps)))
        }
        _ => Err(Error::new(
            Span::call_site(),
            "expected a level and its steps, as in `pipeline!(Module { Dce; })`",
        )),
    });
    expanded.unwrap_or_else(Error::into_tokens)
}

struct Expander {
    rt: TokenStream,
}

impl Expander {
    fn steps(&self, level: &TokenStream, body: &Group, depth: usize) -> Result<TokenStream, Error> {
        if depth > limits::NESTING {
            return Err(Error::new(
                body.span_open(),
                format!("blocks are nested more than {} deep", limits::NESTING),
            ));
        }
        let tokens: Vec<TokenTree> = body.stream().into_iter().collect();
        let (mut steps, mut rest) = (Vec::new(), &tokens[..]);
        while let [first, after @ ..] = rest {
            if is_punct(first, ';') {
                rest = after;
                continue;
            }
            let (step, after) = self.step(level, rest, depth)?;
            steps.push(step);
            rest = after;
        }
        Ok(self.balanced(&steps))
    }

    /// A list of pairs would reach `rustc`'s recursion limit; a tree of them does not.
    fn balanced(&self, steps: &[TokenStream]) -> TokenStream {
        match steps {
            [] => quote!(()),
            [step] => step.clone(),
            _ => {
                let (left, right) = steps.split_at(steps.len() / 2);
                let (rt, left, right) = (&self.rt, self.balanced(left), self.balanced(right));
                quote!(#rt::Then(#left, #right))
            }
        }
    }

    /// The first step of `tokens`, and the tokens after it.
    fn step<'t>(
        &self,
        level: &TokenStream,
        tokens: &'t [TokenTree],
        depth: usize,
    ) -> Result<(TokenStream, &'t [TokenTree]), Error> {
        let rt = &self.rt;
        let Some((head, body, after)) = split_block(tokens) else { return self.pass(level, tokens) };
        let manager = |level: &TokenStream| {
            self.steps(level, body, depth + 1).map(|steps| quote!(#rt::Manager(#steps)))
        };
        let block = match head {
            [word, condition @ ..] if is_word(word, "if") => {
                let then = self.steps(level, body, depth + 1)?;
                let (otherwise, after) = self.otherwise(level, after, depth)?;
                let (some, none) = (quote!(#rt::Some), quote!(#rt::None));
                return Ok((
                    quote!(if #(#condition)* { #rt::Then(#some(#then), #none) } else { #rt::Then(#none, #some(#otherwise)) }),
                    after,
                ));
            }
            [word, test @ ..]
                if is_word(word, "when")
                    && test.first().is_some_and(|next| !is_punct(next, ':') && !is_punct(next, '<')) =>
            {
                let (test, then) = (self.test(level, word.span(), test, depth)?, manager(level)?);
                let (otherwise, after) = self.otherwise(level, after, depth)?;
                let when = quote!(#rt::When::new(#test, #then, #rt::Manager(#otherwise)));
                return Ok((quote!(#rt::Block::<#level, _>::new(#when)), after));
            }
            [word, rounds @ ..]
                if is_word(word, "repeat") && !rounds.is_empty() && !is_punct(&rounds[0], ':') =>
            {
                let body = manager(level)?;
                quote!(#rt::Block::<#level, _>::new(#rt::Repeat::new(#(#rounds)*, #body)))
            }
            [word, inner @ ..] if is_word(word, "parallel") && is_path(inner) => {
                let inner = quote!(#(#inner)*);
                let body = manager(&inner)?;
                quote_spanned!(word.span()=> #rt::HasParallelWalk::<#level, #inner, _>::block((#rt::Parallel::<#inner, _>::new(|| #body),).0))
            }
            inner if is_path(inner) => {
                let (span, inner) = (inner[0].span(), quote!(#(#inner)*));
                let body = manager(&inner)?;
                quote_spanned!(span=> #rt::HasWalk::<#level, #inner, _>::block((#rt::Nested::<#inner, _>::new(#body),).0))
            }
            _ => return self.pass(level, tokens),
        };
        Ok((block, after))
    }

    /// The steps of the `else` that `tokens` may start with, and the tokens after it.
    fn otherwise<'t>(
        &self,
        level: &TokenStream,
        tokens: &'t [TokenTree],
        depth: usize,
    ) -> Result<(TokenStream, &'t [TokenTree]), Error> {
        match tokens {
            [word, TokenTree::Group(body), after @ ..] if is_word(word, "else") => {
                Ok((self.steps(level, body, depth + 1)?, after))
            }
            [word, chain @ ..] if is_word(word, "else") && !chain.is_empty() => {
                self.step(level, chain, depth + 1)
            }
            _ => Ok((quote!(()), tokens)),
        }
    }

    /// What follows `when`, which stands at `at`.
    fn test(
        &self,
        level: &TokenStream,
        at: Span,
        tokens: &[TokenTree],
        depth: usize,
    ) -> Result<TokenStream, Error> {
        if tokens.is_empty() || depth > limits::NESTING {
            let message = format!("expected a predicate, nested at most {} deep", limits::NESTING);
            return Err(Error::new(at, message));
        }
        let (rt, inner) = (&self.rt, |tokens: &[TokenTree]| self.test(level, at, tokens, depth + 1));
        for (symbol, join) in [('|', quote!(Or)), ('&', quote!(And))] {
            let is_operator =
                |&index: &usize| tokens[index - 1..=index].iter().all(|token| is_punct(token, symbol));
            let operators: Vec<usize> = (1..tokens.len()).filter(is_operator).collect();
            // From the middle, so that a long chain stays shallow.
            if let Some(&middle) = operators.get(operators.len() / 2) {
                let (left, right) = (inner(&tokens[..middle - 1])?, inner(&tokens[middle + 1..])?);
                return Ok(quote!(#rt::#join(#left, #right)));
            }
        }
        let inside: Vec<TokenTree> = match tokens {
            [not, rest @ ..] if is_punct(not, '!') => return inner(rest).map(|test| quote!(#rt::Not(#test))),
            [TokenTree::Group(group)] => group.stream().into_iter().collect(),
            _ => tokens.to_vec(),
        };
        let (name, predicate) = match inside.first().and_then(|_| closure_arity(&inside)) {
            Some(1) => ("closure".to_owned(), quote!(#rt::question::<#level, _, _>(#(#inside)*))),
            Some(_) => {
                ("closure".to_owned(), quote!(#rt::question_with_context::<#level, _, _>(#(#inside)*)))
            }
            None if matches!(tokens, [TokenTree::Group(_)]) => return inner(&inside),
            None => (name_of(&inside), quote!(#(#inside)*)),
        };
        Ok(quote_spanned!(tokens[0].span()=> #rt::test::<#level, _, _>(#name, #predicate)))
    }

    /// `[required] EXPRESSION [as "NAME"];`
    fn pass<'t>(
        &self,
        level: &TokenStream,
        tokens: &'t [TokenTree],
    ) -> Result<(TokenStream, &'t [TokenTree]), Error> {
        let (step, after) =
            tokens.split_at(tokens.iter().position(|token| is_punct(token, ';')).unwrap_or(tokens.len()));
        let (tag, step) = match step {
            [word, rest @ ..]
                if is_word(word, "required") && rest.first().is_some_and(|next| !is_punct(next, ':')) =>
            {
                (quote!(Required), rest)
            }
            _ => (quote!(Optional), step),
        };
        let (step, name) = match step {
            [step @ .., word, name @ TokenTree::Literal(_)] if is_word(word, "as") => {
                (step, Some(string(name)?))
            }
            _ => (step, None),
        };
        let step: Vec<TokenTree> = match step {
            [TokenTree::Group(group)] if group.delimiter() != Delimiter::Brace => {
                group.stream().into_iter().collect()
            }
            _ => step.to_vec(),
        };
        if step.is_empty() {
            return Err(Error::new(tokens[0].span(), "expected a pass"));
        }
        let rt = &self.rt;
        let (pass, default_name) = match closure_arity(&step) {
            Some(1) => (quote!(#rt::closure::<#level, _, _>(#(#step)*)), "closure".to_owned()),
            Some(_) => (quote!(#rt::from_fn::<#level, _, _>(#(#step)*)), "closure".to_owned()),
            None => (quote!(#(#step)*), name_of(&step)),
        };
        let name = name.unwrap_or(default_name);
        // `rustc` underlines the first `_` if this is no pass of the level.
        let span = step[0].span();
        let convert = quote_spanned!(span=> |wants, result| #rt::Returns::convert(wants, result));
        Ok((
            quote_spanned!(span=> #rt::step::<#level, _, _, _>(#rt::Tag::#tag(#name), #pass, #convert)),
            after,
        ))
    }
}

/// What stands before the first `{ … }` of a step, that group, and what follows it.
fn split_block(tokens: &[TokenTree]) -> Option<(&[TokenTree], &Group, &[TokenTree])> {
    let mut step = tokens.iter().take_while(|token| !is_punct(token, ';')).enumerate();
    step.find_map(|(index, token)| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
            Some((&tokens[..index], group, &tokens[index + 1..]))
        }
        _ => None,
    })
}

fn is_path(tokens: &[TokenTree]) -> bool {
    let is_part = |token: &TokenTree| match token {
        TokenTree::Ident(_) => {
            !["match", "unsafe", "const", "required"].iter().any(|word| is_word(token, word))
        }
        TokenTree::Punct(punct) => ":<>',".contains(punct.as_char()),
        TokenTree::Group(group) => group.delimiter() == Delimiter::None,
        TokenTree::Literal(_) => false,
    };
    !tokens.is_empty() && tokens.iter().all(is_part)
}

/// How many parameters a closure has, or `None` for any other expression.
fn closure_arity(tokens: &[TokenTree]) -> Option<usize> {
    let tokens = if is_word(&tokens[0], "move") { &tokens[1..] } else { tokens };
    let params = tokens.split_first().filter(|(bar, _)| is_punct(bar, '|'))?.1;
    let (mut arity, mut angles, mut is_new) = (0, 0, true);
    for token in params.iter().take_while(|token| !is_punct(token, '|')) {
        angles += i32::from(is_punct(token, '<')) - i32::from(is_punct(token, '>'));
        arity += usize::from(is_new);
        is_new = angles == 0 && is_punct(token, ',');
    }
    Some(arity)
}

/// `passes::Inliner::new(3)` is called `Inliner`, and `passes::fold` is called `fold`.
fn name_of(tokens: &[TokenTree]) -> String {
    let path = tokens.iter().skip_while(|token| is_punct(token, '&') || is_word(token, "mut"));
    let path = path.take_while(|token| matches!(token, TokenTree::Ident(_)) || is_punct(token, ':'));
    let words: Vec<String> = path.filter(|token| !is_punct(token, ':')).map(ToString::to_string).collect();
    let name = words.iter().rfind(|word| word.starts_with(char::is_uppercase)).or(words.last());
    name.map_or("pass", |name| name.trim_start_matches("r#")).to_owned()
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident == word)
}

fn is_punct(token: &TokenTree, symbol: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == symbol)
}
