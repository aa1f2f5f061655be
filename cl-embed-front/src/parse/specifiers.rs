//! The words before a declaration's names, and the declarators that follow them.

use super::attributes::Attributes;
use super::lexer::Cursor;
use super::parser::{Parsed, Parser};
use super::{ImageAccess, Place, Qualified, Space, Type};
use cl_embed_core::scan::is_identifier;
use cl_embed_core::settings::Standard;

#[derive(Clone)]
pub(super) struct Specifiers {
    pub ty: Qualified,
    pub attributes: Attributes,
    pub is_typedef: bool,
    pub is_kernel: bool,
}

pub(super) struct Declarator<'a> {
    pub name: Option<&'a str>,
    pub place: Place,
    /// For a function, what it returns.
    pub ty: Qualified,
    pub attributes: Attributes,
    /// For a function, where its parameter list opens.
    pub parameters: Option<Cursor<'a>>,
}

impl<'a> Parser<'a> {
    /// Takes one qualifier into `ty`, if the cursor is at one.
    fn qualifier(&mut self, ty: &mut Qualified) -> bool {
        let token = self.token();
        let is_modern = self.standard >= Standard::Cl2_0;
        match token.strip_prefix("__").map_or(token, |word| word.trim_end_matches('_')) {
            "const" => ty.is_const = true,
            "volatile" => ty.is_volatile = true,
            "restrict" => {}
            "global" => ty.space = Some(Space::Global),
            "constant" => ty.space = Some(Space::Constant),
            "local" => ty.space = Some(Space::Local),
            "private" => ty.space = Some(Space::Private),
            "generic" if is_modern => ty.space = Some(Space::Generic),
            "pipe" if is_modern => ty.is_pipe = true,
            "read_only" => ty.access = Some(ImageAccess::ReadOnly),
            "write_only" => ty.access = Some(ImageAccess::WriteOnly),
            "read_write" => ty.access = Some(ImageAccess::ReadWrite),
            _ => return false,
        }
        self.lexer.advance();
        true
    }

    /// Whether a type's name starts at the cursor.
    pub fn at_type(&mut self) -> bool {
        let (start, token) = (self.lexer.cursor, self.token());
        let is_qualifier = self.qualifier(&mut Type::Void.into());
        self.lexer.cursor = start;
        is_qualifier
            || matches!(token, "struct" | "union" | "enum" | "signed" | "__signed__" | "unsigned")
            || self.typedefs.contains_key(token)
            || Type::builtin(token).is_some()
    }

    pub fn specifiers(&mut self) -> Parsed<Specifiers> {
        let place = self.place();
        let mut found = Specifiers {
            ty: Type::Void.into(),
            attributes: Attributes::default(),
            is_typedef: false,
            is_kernel: false,
        };
        let mut named: Option<Qualified> = None;
        let mut integer_words = Vec::new();
        loop {
            self.attributes(&mut found.attributes)?;
            if self.qualifier(&mut found.ty) {
                continue;
            }
            match self.token() {
                "typedef" => found.is_typedef = true,
                "kernel" | "__kernel" => found.is_kernel = true,
                "static" | "extern" | "inline" | "__inline" | "__inline__" | "register" | "auto" | "__extension__" => {}
                "__signed__" | "__signed" => integer_words.push("signed"),
                word @ ("signed" | "unsigned" | "char" | "short" | "int" | "long") => integer_words.push(word),
                _ if named.is_some() || !integer_words.is_empty() => break,
                "struct" | "union" | "enum" => {
                    named = Some(self.nested(Self::tagged_type)?.into());
                    continue;
                }
                "__typeof__" | "__typeof" => {
                    self.lexer.advance();
                    named = Some(self.nested(Self::operand_type)?);
                    continue;
                }
                word if is_identifier(word) => named = Some(self.type_named(word)),
                _ => return Err(self.unexpected("a type")),
            }
            self.lexer.advance();
        }
        found.ty = named.unwrap_or_else(|| integer(&integer_words, &place).into()).qualified_as(&found.ty);
        Ok(found)
    }

    fn type_named(&self, name: &str) -> Qualified {
        let unknown = || Type::Unknown(Box::new(self.place().syntax_problem(format!("unknown type name `{name}`"))));
        self.typedefs.get(name).cloned().unwrap_or_else(|| Type::builtin(name).unwrap_or_else(unknown).into())
    }

    /// Parses a declarator, with or without a name.
    pub fn declarator(&mut self, specifiers: &Specifiers) -> Parsed<Declarator<'a>> {
        let mut declarator = Declarator {
            name: None,
            place: self.place(),
            ty: specifiers.ty.clone(),
            attributes: specifiers.attributes,
            parameters: None,
        };
        self.derive(&mut declarator)?;
        declarator.ty = declarator.attributes.vectorise(declarator.ty, &declarator.place);
        Ok(declarator)
    }

    fn derive(&mut self, declarator: &mut Declarator<'a>) -> Parsed<()> {
        while self.eat("*") {
            self.require_depth(declarator.ty.depth())?;
            declarator.ty = Type::Pointer(Box::new(declarator.ty.clone())).into();
            while self.qualifier(&mut declarator.ty) || self.at_attribute() {
                self.attributes(&mut declarator.attributes)?;
            }
        }
        self.attributes(&mut declarator.attributes)?;
        // In `(*name)[4]`, the suffix applies before what is within the parentheses.
        let inner = (self.token() == "(").then_some(self.lexer.cursor);
        if inner.is_some() {
            self.lexer.skip_group()?;
        } else if is_identifier(self.token()) {
            declarator.place = self.place();
            declarator.name = self.identifier();
        }
        self.suffixes(declarator)?;
        self.attributes(&mut declarator.attributes)?;
        if let Some(inner) = inner {
            let end = std::mem::replace(&mut self.lexer.cursor, inner);
            self.within_group(")", |parser| parser.derive(declarator))??;
            self.lexer.cursor = end;
        }
        Ok(())
    }

    fn suffixes(&mut self, declarator: &mut Declarator<'a>) -> Parsed<()> {
        if self.token() == "(" {
            declarator.parameters = Some(self.lexer.cursor);
            return self.lexer.skip_group();
        }
        let mut lengths = Vec::new();
        while self.token() == "[" {
            self.require_depth(declarator.ty.depth() + lengths.len())?;
            lengths.push(self.within_group("]", |parser| {
                while parser.qualifier(&mut Type::Void.into()) || parser.eat("static") {}
                if parser.token() == "]" { Ok(0) } else { parser.size_expression() }
            })??);
        }
        for length in lengths.into_iter().rev() {
            declarator.ty = declarator.ty.clone().array_of(length);
        }
        Ok(())
    }

    /// Parses a type as `sizeof` or a cast has it.
    pub fn type_name(&mut self) -> Parsed<Qualified> {
        let specifiers = self.specifiers()?;
        Ok(self.declarator(&specifiers)?.ty)
    }
}

fn integer(words: &[&str], place: &Place) -> Type {
    let size = ["char", "short", "long"].into_iter().find(|size| words.contains(size)).unwrap_or("int");
    let name = match size {
        "long" if words.iter().filter(|word| **word == "long").count() > 1 => String::new(),
        _ if words.contains(&"unsigned") => format!("u{size}"),
        "char" if words.contains(&"signed") => "signed char".into(),
        _ => size.into(),
    };
    Type::builtin(&name)
        .unwrap_or_else(|| Type::Unknown(Box::new(place.problem("`long long` is reserved in OpenCL C: use `long`"))))
}
