//! Which names a device or a load-time define can change.

use crate::parse::Type;
use crate::reference::{MATHS, is_devices_name};
use cl_embed_core::scan::{Token, TokenKind};
use cl_embed_core::settings::Settings;
use cl_embed_core::source::{Expansion, Item, Outline};
use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

/// Whether a word means the same on every device, and is not a type.
fn is_fixed(word: &str) -> bool {
    matches!(word.strip_prefix("__").unwrap_or(word), "constant" | "global" | "local" | "private")
        || matches!(
            word,
            "typedef" | "struct" | "union" | "enum" | "const" | "volatile" | "static" | "signed" | "unsigned"
        )
        || matches!(word, "sizeof" | "__attribute__" | "aligned" | "packed" | "ext_vector_type")
}

/// Stands among inputs for any that are not listed, as where a name is pasted together.
pub const ANYTHING: &str = "##";
/// Listing more could take time that grows with the square of the source.
const MOST_INPUTS: usize = 16;

/// A name, and whether a conditional tests it, where even a name that nothing defines counts.
type Use<'a> = (&'a str, bool);

/// A program's macros and declarations, on every branch.
pub struct Dependence<'a> {
    outline: Outline<'a>,
    declarations: HashMap<&'a str, Vec<usize>>,
    expansion: &'a Expansion,
    settings: &'a Settings,
    known: RefCell<HashMap<Use<'a>, BTreeSet<&'a str>>>,
}

/// A parameter's declaration as the source has it.
pub struct Written {
    /// Everything before its name.
    pub declaration: String,
    /// The name that stands for its type or its elements' type, if there is just one.
    pub type_name: Option<String>,
    /// Whether a define can change that type.
    pub follows_a_define: bool,
}

impl<'a> Dependence<'a> {
    pub fn new(expansion: &'a Expansion, settings: &'a Settings) -> Self {
        let outline = Outline::new(&expansion.text);
        let mut declarations = HashMap::<_, Vec<_>>::new();
        for (index, item) in outline.items.iter().enumerate() {
            item.names().into_iter().for_each(|name| declarations.entry(name).or_default().push(index));
        }
        Self { outline, declarations, expansion, settings, known: RefCell::default() }
    }

    /// The defines and the device's macros that can change what `names` mean.
    pub fn inputs(&self, names: impl IntoIterator<Item = &'a str>) -> BTreeSet<&'a str> {
        let (roots, mut known): (Vec<_>, _) =
            (names.into_iter().map(|name| (name, false)).collect(), self.known.borrow_mut());
        // Each use is looked at once in all, and then hands its inputs on to those that lead to it.
        let (mut waiting, mut users, mut changed) = (roots.clone(), HashMap::<_, Vec<_>>::new(), Vec::new());
        while let Some(used) = waiting.pop() {
            if let Entry::Vacant(entry) = known.entry(used) {
                let (own, next) = self.step(used);
                entry.insert(own);
                next.iter().for_each(|next| users.entry(*next).or_default().push(used));
                changed.extend(&next);
                waiting.extend(next);
            }
        }
        changed.sort_unstable();
        changed.dedup();
        while let Some(used) = changed.pop() {
            let inputs = known[&used].clone();
            for user in users.get(&used).into_iter().flatten().filter(|_| !inputs.is_empty()) {
                if let Some(theirs) =
                    known.get_mut(user).filter(|theirs| theirs.len() <= MOST_INPUTS && !theirs.is_superset(&inputs))
                {
                    theirs.extend(&inputs);
                    theirs.extend((theirs.len() > MOST_INPUTS).then_some(ANYTHING));
                    changed.push(*user);
                }
            }
        }
        roots.iter().flat_map(|root| &known[root]).copied().collect()
    }

    /// The inputs that a use is by itself, and the uses that it leads to.
    fn step(&self, (name, is_tested): Use<'a>) -> (BTreeSet<&'a str>, Vec<Use<'a>>) {
        let macros = self.outline.macros.get(name).map_or(&[][..], Vec::as_slice);
        let items = self.declarations.get(name).into_iter().flatten().map(|&index| &self.outline.items[index]);
        let conditions =
            macros.iter().flat_map(|own| &own.conditions).chain(items.clone().flat_map(|item| &item.conditions));
        let tested = conditions.filter(|word| **word == name || !self.expansion.include_guards.contains(**word));
        // No constant and no type depends on a function.
        let heads = items.filter(|item| item.body.is_none()).flat_map(|item| &item.head);
        let tokens = macros.iter().flat_map(|own| &own.body).chain(heads);
        let words = tokens.clone().filter(|token| token.kind == TokenKind::Word).map(|token| (token.text, is_tested));
        let mut next: Vec<_> = tested.map(|word| (*word, true)).chain(words).collect();
        next.dedup();
        let is_default = macros.iter().any(|own| own.conditions.contains(&name));
        let is_foreign = macros.is_empty() && !self.declarations.contains_key(name);
        let is_input = self.settings.defines.contains_key(name)
            || is_default
            || is_foreign && (is_tested || varies_by_device(name));
        // A pasted name could be any of the defines, or depend on any.
        let pastes = tokens.map(|token| token.text).find(|text| *text == ANYTHING);
        (is_input.then_some(name).into_iter().chain(pastes).collect(), next)
    }

    /// Whether `name` is a macro that is exactly what a define gives it, wherever one does.
    pub fn is_plain_define(&self, name: &str) -> bool {
        let macros = self.outline.macros.get(name).map_or(&[][..], Vec::as_slice);
        let own = macros.iter().skip(usize::from(self.settings.defines.contains_key(name)));
        !macros.is_empty()
            && own.into_iter().all(|definition| definition.conditions.contains(&name) && !definition.body.is_empty())
    }

    /// How a kernel's parameter is written, unless a macro or a conditional hides that.
    pub fn written(&self, kernel: &str, parameter: &str) -> Option<Written> {
        let mut items = self.declarations.get(kernel)?.iter().map(|&index| &self.outline.items[index]);
        let tokens = tokens_before(items.rfind(|item| item.body.is_some())?, kernel, parameter)?;
        let text = &self.outline.text[tokens.first()?.start..tokens.last()?.end()];
        let is_qualifier = |word: &str| word.contains("restrict") || is_fixed(word);
        let words = tokens.iter().filter(|token| token.kind == TokenKind::Word && !is_qualifier(token.text));
        let words: Vec<_> = words.map(|token| token.text).filter(|word| Type::builtin(word).is_none()).collect();
        let follows_a_define = self
            .inputs(words.iter().copied())
            .iter()
            .any(|input| *input != ANYTHING && (!is_devices_name(input) || self.settings.defines.contains_key(*input)));
        let type_name = words.first().filter(|_| words.len() == 1).map(|word| word.to_string());
        (!text.contains('#')).then(|| Written { declaration: text.replace('\n', " "), type_name, follows_a_define })
    }
}

/// The tokens from the start of a parameter to its name.
fn tokens_before<'i, 'a>(item: &'i Item<'a>, kernel: &str, parameter: &str) -> Option<&'i [Token<'a>]> {
    let list = &item.head[item.head.iter().position(|token| token.text == kernel)? + 1..];
    let (mut depth, mut start) = (0, 1);
    for (position, pair) in list.windows(2).enumerate() {
        depth += i32::from(pair[0].text == "(") - i32::from(pair[0].text == ")");
        match pair[0].text {
            "," if depth == 1 => start = position + 1,
            name if depth == 1 && name == parameter && matches!(pair[1].text, "," | ")") => {
                return list.get(start..position);
            }
            _ => {}
        }
    }
    None
}

fn varies_by_device(name: &str) -> bool {
    let is_maths =
        || MATHS.iter().any(|(constant, _)| name.strip_prefix("M_").is_some_and(|rest| rest.starts_with(constant)));
    match Type::builtin(name) {
        Some(Type::Scalar(scalar)) => scalar.is_device_sized(),
        Some(_) => false,
        None => (is_devices_name(name) || name.starts_with("CLK_")) && !is_maths() && !is_fixed(name),
    }
}
