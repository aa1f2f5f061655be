//! File-scope declarations: typedefs, constants and kernels.

use super::lexer::Cursor;
use super::parser::{Parsed, Parser};
use super::specifiers::{Declarator, Specifiers};
use super::{Constant, Kernel, Parameter, Place, Qualified, Space, Type};

impl<'a> Parser<'a> {
    pub fn translation_unit(&mut self) {
        while !self.token().is_empty() {
            let start = self.lexer.cursor;
            if let Err(problem) = self.declaration() {
                self.lexer.cursor = start;
                match self.skip_declaration() {
                    Ok(false) => {}
                    Ok(true) => self.problems.push(problem),
                    Err(unclosed) => self.problems.push(unclosed),
                }
            }
        }
        // A struct may be completed after a kernel that points to it.
        for parameter in self.interface.kernels.iter().flat_map(|kernel| &kernel.parameters) {
            self.problems.extend(self.interface.types.check_payload(parameter).err());
        }
    }

    /// Passes over a declaration that could not be parsed, and says whether it held a kernel.
    fn skip_declaration(&mut self) -> Parsed<bool> {
        let mut is_kernel = false;
        loop {
            self.skip_until(&[";", "{", "kernel", "__kernel"])?;
            if self.token() == "{" {
                return self.lexer.skip_group().map(|()| is_kernel);
            }
            if matches!(self.lexer.advance(), ";" | "") {
                return Ok(is_kernel);
            }
            is_kernel = true;
        }
    }

    fn declaration(&mut self) -> Parsed<()> {
        if self.eat(";") {
            return Ok(());
        }
        let start = self.place();
        let specifiers = self.specifiers()?;
        while !self.eat(";") {
            let declarator = self.declarator(&specifiers)?;
            let name = declarator.name.ok_or_else(|| self.unexpected("a name"))?;
            if specifiers.is_kernel {
                self.declared_kernels.insert(name);
            }
            if let Some(parameters) = declarator.parameters.filter(|_| self.token() == "{") {
                if self.declared_kernels.contains(name) {
                    self.kernel(name, &declarator, parameters, start)?;
                }
                self.functions.insert(name, None);
                return self.lexer.skip_group();
            }
            if declarator.parameters.is_some() && !specifiers.is_typedef && !declarator.attributes.may_be_foreign {
                self.functions.entry(name).or_insert_with(|| Some(declarator.place.clone()));
            }
            if specifiers.is_typedef {
                self.typedef(name, declarator);
            } else if self.eat("=") {
                self.initialiser(name, declarator.ty)?;
            }
            if !self.eat(",") {
                return self.expect(";");
            }
        }
        Ok(())
    }

    fn typedef(&mut self, name: &'a str, declarator: Declarator<'a>) {
        let mut ty = if declarator.parameters.is_some() { Type::Function.into() } else { declarator.ty };
        ty.alignment = declarator.attributes.alignment.or(ty.alignment);
        match ty.base {
            Type::Record(index) => self.interface.types.records[index].names.typedefs.push(name.into()),
            Type::Enum(index) => self.interface.types.enums[index].names.typedefs.push(name.into()),
            _ => {}
        }
        self.interface.typedefs.push((name.into(), ty.clone()));
        self.typedefs.insert(name, ty);
    }

    /// Compilers fold a constant integer, or a table's size, into an array's length.
    fn initialiser(&mut self, name: &'a str, mut ty: Qualified) -> Parsed<()> {
        let start = self.lexer.cursor;
        if let Type::Scalar(scalar) = ty.base
            && (ty.is_const || ty.space == Some(Space::Constant))
            && !scalar.is_half()
            && let Ok(integer) = self.expression()
            && integer.can_become(scalar)
            && matches!(self.token(), "," | ";")
        {
            let value = integer.cast(scalar);
            self.constants.insert(name, value);
            self.interface.constants.push(Constant { name: name.into(), value, primitive: scalar.primitive });
        }
        let has_size = match &mut ty.base {
            Type::Array(element, length @ 0) => self.count_elements(&element.base).map(|count| *length = count).is_ok(),
            _ => true,
        };
        self.variables.extend(has_size.then_some((name, ty)));
        self.lexer.cursor = start;
        self.skip_until(&[",", ";"])
    }

    fn kernel(&mut self, name: &str, declarator: &Declarator<'a>, list: Cursor<'a>, start: Place) -> Parsed<()> {
        let body = std::mem::replace(&mut self.lexer.cursor, list);
        let known_tags = self.tags.len();
        let parameters = self.within_group(")", Self::parameters)??;
        // C scopes such a type to this one kernel, so no guard could name it.
        if self.tags.len() > known_tags {
            return Err(declarator
                .place
                .problem("a type first appears among this kernel's arguments: declare it before the kernel"));
        }
        self.lexer.cursor = body;
        let kernel = Kernel { name: name.into(), parameters, start };
        self.check_kernel(&kernel, &declarator.ty, &declarator.place);
        self.interface.kernels.push(kernel);
        Ok(())
    }

    fn parameters(&mut self) -> Parsed<Vec<Parameter>> {
        let mut parameters = Vec::new();
        while self.token() != ")" {
            if !parameters.is_empty() {
                self.expect(",")?;
            }
            let specifiers: Specifiers = self.specifiers()?;
            let Declarator { name, place, ty, .. } = self.declarator(&specifiers)?;
            let ty = match &ty.base {
                Type::Void if name.is_none() && parameters.is_empty() => break,
                Type::Array(element, _) => Type::Pointer(Box::new((**element).clone().qualified_as(&ty))).into(),
                _ => ty,
            };
            let name = name.map_or_else(|| format!("arg{}", parameters.len()), String::from);
            parameters.push(Parameter { name, ty, place });
        }
        Ok(parameters)
    }
}
