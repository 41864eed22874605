//! Prints assembly for NASM. Every jump is sized, because NASM takes minutes to size them itself.

use std::fmt::{self, Display, Formatter, Write};

use super::{Assembly, Datum, Item};
use crate::anf::FuncId;
use crate::backend::label::{Label, Scope};
use crate::backend::x86::{Address, Cc, Instruction, Mnemonic, Operand, Width};
use crate::ir::Site;

impl Display for Assembly {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.write(out, None)
    }
}

impl Assembly {
    /// With `%line` directives, from which `nasm -g` makes a line table for the source at `path`.
    pub fn with_lines(&self, path: &str) -> String {
        fmt::from_fn(|out| self.write(out, Some(path))).to_string()
    }

    fn write(&self, out: &mut Formatter, path: Option<&str>) -> fmt::Result {
        writeln!(out, "default rel\n%use smartalign\nalignmode p6\n")?;
        for label in self.labels.all.values() {
            match label.scope {
                Scope::Imported => writeln!(out, "extern ${}", label.name)?,
                Scope::Exported => writeln!(out, "global {}", label.name)?,
                Scope::File | Scope::Within(_) => {}
            }
        }
        let mut printer = Printer { path, ..Printer::new(self, out) };
        printer.section(".text align=64", &self.code)?;
        printer.section(".rodata align=32", &self.constants)?;
        printer.section(".bss align=8", &self.zeroed)?;
        printer.section(".note.GNU-stack noalloc noexec nowrite progbits", &[])
    }

    /// The code alone, without the declarations and the data that an assembler would need.
    pub fn code_listing(&self) -> String {
        fmt::from_fn(|out| Printer::new(self, out).section(".text", &self.code)).to_string()
    }

    /// The lines of each function's code, with their sites.
    pub fn functions(&self) -> impl Iterator<Item = (FuncId, Vec<(String, Site)>)> {
        let starts_function =
            |item: &Item| matches!(*item, Item::Label(label) if self.labels.all[label].scope == Scope::File);
        self.code.chunk_by(move |_, next| !starts_function(next)).filter_map(|items| {
            let Item::Label(label) = items[0] else { return None };
            let line = |item: &Item| {
                let text = fmt::from_fn(|out| {
                    Printer { enclosing: Some(label), ..Printer::new(self, out) }.item(item)
                });
                let site = if let Item::Instruction(_, context) = item { context.site } else { None };
                (text.to_string().trim_start_matches('\n').to_owned(), site)
            };
            // What pads the end belongs to the next function.
            let last = items.iter().rposition(|item| !matches!(item, Item::Align(_)))?;
            Some((*self.source_map.functions.get(&label)?, items[..=last].iter().map(line).collect()))
        })
    }
}

struct Printer<'a, 'f> {
    assembly: &'a Assembly,
    out: &'a mut Formatter<'f>,
    /// The last label that was not within another: NASM reads `.name` as belonging to it.
    enclosing: Option<Label>,
    /// The source, if `%line` is to name it, and the line that it last gave.
    path: Option<&'a str>,
    line: u32,
}

impl<'a, 'f> Printer<'a, 'f> {
    fn new(assembly: &'a Assembly, out: &'a mut Formatter<'f>) -> Self {
        Printer { assembly, out, enclosing: None, path: None, line: 0 }
    }

    fn locate(&mut self, site: Site) -> fmt::Result {
        let (Some(path), Some(site)) = (self.path, site) else { return Ok(()) };
        let line = self.assembly.source_map.origins[site].1.line;
        if std::mem::replace(&mut self.line, line) == line {
            return Ok(());
        }
        write!(self.out, "%line {line}+0 ")?;
        // NASM refuses a control character here, even as an escape.
        self.string(path.replace(char::is_control, "?").as_bytes())?;
        writeln!(self.out)
    }

    fn section(&mut self, name: &str, items: &[Item]) -> fmt::Result {
        writeln!(self.out, "\nsection {name}")?;
        items.iter().try_for_each(|item| self.item(item).and_then(|()| writeln!(self.out)))
    }

    fn item(&mut self, item: &Item) -> fmt::Result {
        match item {
            Item::Label(label) => {
                if !matches!(self.assembly.labels.all[*label].scope, Scope::Within(_)) {
                    self.enclosing = Some(*label);
                    writeln!(self.out)?;
                }
                self.label(*label)?;
                self.out.write_char(':')
            }
            Item::Instruction(instruction, context) => {
                self.locate(context.site)?;
                self.instruction(instruction)
            }
            // A final backslash would join the next line to the comment.
            Item::Comment(text) => {
                let text = text.replace(char::is_control, " ");
                write!(self.out, "    ; {}", text.trim_end_matches(|c: char| c == '\\' || c.is_whitespace()))
            }
            Item::Align(bytes) => write!(self.out, "    align {bytes}"),
            Item::Quads(data) => self.data("dq", data),
            Item::Longs(data) => self.data("dd", data),
            Item::Bytes(bytes) => self.bytes(bytes),
            Item::Space(bytes) => write!(self.out, "    resb {bytes}"),
        }
    }

    fn data(&mut self, directive: &str, data: &[Datum]) -> fmt::Result {
        for (position, datum) in data.iter().enumerate() {
            match position % 16 {
                0 => write!(self.out, "{}    {directive} ", if position == 0 { "" } else { "\n" })?,
                _ => self.out.write_str(", ")?,
            }
            match *datum {
                Datum::Number(number) => self.number(number)?,
                Datum::Address(label) => self.label(label)?,
                Datum::Distance(to, from) => {
                    self.label(to)?;
                    self.out.write_str(" - ")?;
                    self.label(from)?;
                }
            }
        }
        Ok(())
    }

    fn bytes(&mut self, bytes: &[u8]) -> fmt::Result {
        for (position, line) in bytes.chunks(64).enumerate() {
            write!(self.out, "{}    db ", if position == 0 { "" } else { "\n" })?;
            self.string(line)?;
        }
        Ok(())
    }

    fn string(&mut self, bytes: &[u8]) -> fmt::Result {
        self.out.write_char('`')?;
        for &byte in bytes {
            match byte {
                b' '..=b'~' if !b"`\\".contains(&byte) => self.out.write_char(byte.into())?,
                _ => write!(self.out, "\\x{byte:02x}")?,
            }
        }
        self.out.write_char('`')
    }

    fn number(&mut self, number: i64) -> fmt::Result {
        if number > u32::MAX.into() { write!(self.out, "{number:#x}") } else { write!(self.out, "{number}") }
    }

    fn label(&mut self, label: Label) -> fmt::Result {
        let labels = &self.assembly.labels.all;
        match labels[label].scope {
            Scope::Within(owner) if self.enclosing == Some(owner) => self.out.write_char('.')?,
            Scope::Within(owner) => write!(self.out, "{}.", labels[owner].name)?,
            // A C function may be spelled like a register or an instruction.
            Scope::Imported if !labels[label].name.contains('_') => self.out.write_char('$')?,
            _ => {}
        }
        self.out.write_str(&labels[label].name)
    }

    fn instruction(&mut self, instruction: &Instruction) -> fmt::Result {
        let name = match instruction.mnemonic {
            Mnemonic::Set(cc) => format!("set{}", suffix(cc)),
            Mnemonic::Cmov(cc) => format!("cmov{}", suffix(cc)),
            Mnemonic::J(cc) => format!("j{}", suffix(cc)),
            other => format!("{other:?}").to_lowercase(),
        };
        write!(self.out, "    {name}")?;
        if instruction.target().is_some() && instruction.mnemonic != Mnemonic::Call {
            self.out.write_str(" near")?;
        }
        let size_is_implied = !matches!(instruction.mnemonic, Mnemonic::Movzx | Mnemonic::Movsxd)
            && instruction.operands.iter().any(|operand| operand.reg().is_some());
        for (position, operand) in instruction.operands.iter().enumerate() {
            self.out.write_str(if position == 0 { " " } else { ", " })?;
            let width = instruction.operand_width(position);
            match *operand {
                Operand::Reg(register) => self.out.write_str(&register.name(width))?,
                Operand::Imm(number) => self.number(number)?,
                Operand::Label(label, offset) => self.address(Address::of(label, offset))?,
                Operand::Memory(address) => {
                    if !size_is_implied {
                        self.out.write_str(["byte ", "dword ", "qword ", "yword "][width as usize])?;
                    }
                    self.out.write_char('[')?;
                    self.address(address)?;
                    self.out.write_char(']')?;
                }
            }
        }
        Ok(())
    }

    fn address(&mut self, address: Address) -> fmt::Result {
        let mut plus = "";
        if let Some(label) = address.label {
            self.label(label)?;
            plus = " + ";
        }
        for (register, scale) in address.base.map(|base| (base, 1)).into_iter().chain(address.index) {
            write!(self.out, "{plus}{}", register.name(Width::Qword))?;
            if scale > 1 {
                write!(self.out, "*{scale}")?;
            }
            plus = " + ";
        }
        match address.offset {
            0 => Ok(()),
            ..0 => write!(self.out, " - {}", address.offset.unsigned_abs()),
            offset => write!(self.out, "{plus}{offset}"),
        }
    }
}

fn suffix(cc: Cc) -> &'static str {
    match cc {
        Cc::Below => "b",
        Cc::AboveOrEqual => "ae",
        Cc::Equal => "e",
        Cc::NotEqual => "ne",
        Cc::BelowOrEqual => "be",
        Cc::Above => "a",
        Cc::Less => "l",
        Cc::GreaterOrEqual => "ge",
        Cc::LessOrEqual => "le",
        Cc::Greater => "g",
    }
}
