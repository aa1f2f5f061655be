//! Cuts a program down to one kernel and what it reaches.
//!
//! Only bodies go. Every declaration stays, so the rest means what it did, and a function that was
//! needed after all is a failure to link and never another result.

use super::outline::{Item, Outline, Reach};
use crate::scan::TokenKind;
use crate::settings::Standard;
use std::collections::HashMap;

/// Leaving out fewer words than this is not worth a second build.
const NEGLIGIBLE_WEIGHT: usize = 1000;

/// A text for a compiler, and a measure of the work in it.
#[derive(Debug)]
pub struct Excerpt<'a> {
    /// The program, less the bodies that are not reached.
    pub text: String,
    /// How many words and numbers the remaining bodies have.
    pub weight: usize,
    /// Every word that the remaining code reaches.
    pub reach: Reach<'a>,
}

impl<'a> Item<'a> {
    /// Every token outside its body, and every word within.
    pub fn words(&self) -> Vec<&'a str> {
        [self.head_words(), self.mentions.clone()].concat()
    }

    pub(super) fn head_words(&self) -> Vec<&'a str> {
        self.head.iter().map(|token| token.text).collect()
    }

    fn head_has(&self, word: &str) -> bool {
        self.head.iter().any(|token| token.text == word)
    }

    /// The names that it may declare.
    pub fn names(&self) -> Vec<&'a str> {
        let (mut depth, mut is_initialiser) = (0, false);
        let is_enum = self.head_has("enum");
        let declared = self.head.windows(2).filter(|pair| {
            depth += match pair[0].text {
                "{" if !is_enum => 1,
                "}" if !is_enum => -1,
                "(" => 1,
                ")" => -1,
                _ => 0,
            };
            if depth == 0 && matches!(pair[0].text, "=" | "," | "}") {
                is_initialiser = pair[0].text == "=";
            }
            depth == 0
                && !is_initialiser
                && pair[0].kind == TokenKind::Word
                && !matches!(pair[0].text, "struct" | "union" | "enum")
                && matches!(pair[1].text, ";" | "," | "=" | "[" | "{" | "}" | "__attribute__")
        });
        let is_function =
            self.function.is_some() && self.head.iter().all(|token| !matches!(token.text, "=" | "{" | "typedef"));
        if is_function { self.function.into_iter().collect() } else { declared.map(|pair| pair[0].text).collect() }
    }
}

impl Reach<'_> {
    fn has_kernel_keyword(&self) -> bool {
        self.words.contains("kernel") || self.words.contains("__kernel")
    }
}

impl<'a> Outline<'a> {
    /// The definitions of each function whose body can be left out.
    pub(super) fn bodies(&self) -> HashMap<&'a str, Vec<&Item<'a>>> {
        let mut bodies = HashMap::<_, Vec<_>>::new();
        for item in self.items.iter().filter(|item| item.body.is_some()) {
            item.function.into_iter().for_each(|name| bodies.entry(name).or_default().push(item));
        }
        bodies
    }

    /// How many words and numbers all the bodies have.
    pub fn weight(&self) -> usize {
        self.items.iter().map(|item| item.mentions.len()).sum()
    }

    /// Every word that the whole text reaches.
    pub fn reach(&self) -> Reach<'a> {
        self.through_macros(self.items.iter().map(Item::words).collect::<Vec<_>>().concat())
    }

    /// Whether the item is a kernel's definition, as far as the text shows.
    pub fn is_kernel(&self, item: &Item<'a>) -> bool {
        let mut words = item.head_words();
        words.truncate(words.iter().position(|word| Some(*word) == item.function).unwrap_or(words.len()));
        item.body.is_some() && self.through_macros(words).has_kernel_keyword()
    }

    /// Whether kernels that are built apart give what they give when built together.
    pub fn can_split(&self, standard: Standard) -> bool {
        // A counter would count differently, and a pragma in a body can reach beyond it.
        let is_positional =
            self.text.contains("__COUNTER__") || self.text.contains("_Pragma(\"pack") || self.text.contains("_macro(");
        self.is_exact
            && !is_positional
            && (standard < Standard::Cl2_0 || !self.items.iter().any(|item| self.may_be_variable(item)))
    }

    /// Whether it may declare something that keeps its value from one launch to the next.
    fn may_be_variable(&self, item: &Item<'a>) -> bool {
        let starts_with = |word| item.head[0].text == word;
        let has = |word| item.head_has(word);
        let ends_with = |mark| matches!(&item.head[..], [.., last, _] if last.text == mark);
        let mut macros = item.head_words();
        macros.retain(|word| self.macros.contains_key(word));
        let hidden = self.through_macros(macros).words;
        let may_be_global = || {
            let declaration = self.text[item.span.clone()].split('=').next().unwrap_or_default();
            declaration.contains('#') || ["global", "__global"].iter().any(|word| has(word) || hidden.contains(word))
        };
        match item.body {
            _ if hidden.contains(";") => true,
            Some(_) => self.through_macros(item.mentions.clone()).words.contains("static"),
            None if starts_with("typedef") || starts_with(";") || !has("=") && ends_with("}") => false,
            None if has("constant") || has("__constant") || has("sampler_t") => has("*") || may_be_global(),
            None => has("=") || item.function.is_none() || !ends_with(")"),
        }
    }

    /// The words that these functions reach.
    pub fn reach_of(&self, functions: Vec<&'a str>) -> Reach<'a> {
        self.follow(functions, &self.bodies())
    }

    /// The definitions of kernels, as far as the text shows them.
    pub fn kernels(&self) -> impl Iterator<Item = &Item<'a>> {
        self.items.iter().filter(|item| item.body.is_some() && self.is_kernel(item))
    }

    /// Whether a macro names a kernel, or may define one.
    pub fn hides_kernels(&self) -> bool {
        self.items.iter().any(|item| {
            let reach = self.through_macros(item.head_words());
            reach.has_kernel_keyword() && (item.function.is_none() || reach.words.contains("{"))
        })
    }

    /// The text with only the bodies that `kernels` reach, if each is written out as a function.
    pub fn excerpt(&self, kernels: &[&str]) -> Option<Excerpt<'a>> {
        let bodies = self.bodies();
        let mut roots = Vec::new();
        for kernel in kernels {
            roots.push(bodies.get(*kernel)?[0].function?);
        }
        for item in &self.items {
            // A function's head calls nothing, even if a parameter has another function's name.
            let is_function = item.function.is_some() && !item.head_has("=");
            roots.extend(
                item.head.iter().map(|token| token.text).filter(|word| !is_function || self.macros.contains_key(word)),
            );
            if item.function.is_none() {
                roots.extend_from_slice(&item.mentions);
            }
        }
        let (reach, mut weight, mut dropped) = (self.follow(roots, &bodies), 0, Vec::new());
        for item in &self.items {
            if item.function.is_none_or(|name| reach.words.contains(name)) {
                weight += item.mentions.len();
            } else {
                dropped.extend(item.body.clone());
            }
        }
        Some(Excerpt { text: self.replacing(dropped, ";"), weight, reach })
    }

    /// The [`excerpt`](Self::excerpt) of all a program's `kernels`, if most of its binary would be code that never runs.
    pub fn without_dead_code(&self, kernels: &[&str]) -> Option<Excerpt<'a>> {
        let live = self.excerpt(kernels)?;
        // A compiler itself drops those that are not visible from outside.
        let is_dead = |item: &&Item<'_>| {
            item.function.is_some_and(|name| !live.reach.words.contains(name))
                && !item.head_has("static")
                && !item.head_has("inline")
        };
        let dead: usize = self.items.iter().filter(is_dead).map(|item| item.mentions.len()).sum();
        (dead > live.weight.max(NEGLIGIBLE_WEIGHT)).then_some(live)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The markers, written `x_...`, that are left in the excerpt for `k`.
    fn kept(text: &str) -> String {
        let outline = Outline::new(text);
        assert!(outline.can_split(Standard::Cl1_2));
        let excerpt = outline.excerpt(&["k"]).unwrap().text;
        assert_eq!(excerpt.lines().count(), text.lines().count());
        crate::scan::identifiers(&excerpt).filter_map(|word| word.strip_prefix("x_")).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_kernel_keeps_what_it_reaches_by_any_route() {
        let text = "#define CALL(n) step_##n()\n#define VIA indirect()\n#define MAKE(f) int f() { return made(); }\n\
            int direct() { x_direct; } int indirect() { x_indirect; } int step_2() { x_pasted; } int made() { x_made; }\n\
            MAKE(own) int unused() {\n#define x_directive\n#pragma x_unroll\n#pragma OPENCL EXTENSION x_extension : enable\n x_unused; }\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\
            kernel void other(int unused) { x_other; unused(); }\n\
            #if A\nkernel void k() { direct(); VIA; }\n#else\nkernel void k() {\n#if B\nif (1) {\n#else\n{\n#endif\nCALL(2); } }\n#endif\n";
        assert_eq!(kept(text), "direct indirect pasted made directive extension");
    }

    #[test]
    fn a_parameter_or_a_variable_does_not_bring_in_the_function_that_it_hides() {
        let others = "kernel void flip() { x_flip; } int turn() { x_turn; }\n";
        assert_eq!(kept(&format!("{others}kernel void k(int flip) {{ flip ? turn() : 0; }}")), "turn");
        assert_eq!(kept(&format!("{others}kernel void k() {{ int flip = 1; s.turn = flip + turn(); }}")), "turn");
        assert_eq!(kept(&format!("{others}kernel void k(\n#if A\nint turn\n#endif\n) {{ turn; }}")), "turn");
    }

    #[test]
    fn an_item_declares_its_names_and_not_those_that_it_uses() {
        let text = "constant double STEP = 1.0 / N, T[2] = { A, B }, U = V; enum { X = Y, Z }; typedef struct ALIGNED(16) { int m; } row; struct s f(struct t p) {}";
        let names: Vec<_> = Outline::new(text).items.iter().map(|item| item.names().join(" ")).collect();
        assert_eq!(names, ["STEP T U", "X Z", "row", "f"]);
    }

    #[test]
    fn what_cannot_be_delimited_or_has_state_is_not_split() {
        let can_split = |text: &str| Outline::new(text).can_split(Standard::Cl2_0);
        assert!(can_split(
            "typedef int t; struct s { int a; }; constant int c[] = { 1 }; int f(int); kernel void k() {}"
        ));
        for text in [
            "global int count;",
            "int count = f(1);",
            "#if A\nglobal\n#else\nconstant\n#endif\nint count = 1;",
            "#if A\nconstant\n#endif\nint count = 1;",
            "struct s { int a; } shared;",
            "#define STATE(n) global int n;\nSTATE(a) kernel void k() {}",
            "void f() { static global int calls; }",
            "#define BEGIN {\nvoid f() BEGIN }",
            "#if A\nvoid f() {\n#else\nvoid g() {\n#endif\n}",
            "void f() {\n#if A\n{\n#endif\n}",
            "void f() { __COUNTER__; }",
        ] {
            assert!(!can_split(text), "{text}");
        }
        assert!(Outline::new("#define K(n) kernel void n()\nK(k) {}").excerpt(&["k"]).is_none());
    }
}
