//! Generates the WGSL that moves a struct to and from memory as whole vectors.
//!
//! A driver may store a struct number by number, and each store of a subgroup then touches as many
//! lines of memory as a store of whole vectors would.

use naga::{Handle, Module, ScalarKind, Type, TypeInner};

/// How a struct lies in an array.
pub struct Packing {
    /// The type that stands for it there.
    pub stored: String,
    /// `pack_NAME` and `unpack_NAME`.
    pub functions: String,
}

impl Packing {
    /// None unless `types` has a struct of this name whose size suits vectors.
    pub fn of(name: &str, types: &Module) -> Option<Self> {
        let (handle, found) =
            (types.types.iter()).find(|(_, ty)| ty.name.as_deref() == Some(name))?;
        let TypeInner::Struct { span, .. } = found.inner else {
            return None;
        };
        let width = [4, 2].into_iter().find(|width| span % (4 * width) == 0)?;
        let mut walk = Walk {
            types,
            width,
            numbers: vec!["0u".to_owned(); span as usize / 4],
        };
        let value = walk.unpack(handle, 0, "value");
        let vectors = walk.numbers.chunks(width as usize);
        let vectors: Vec<_> = vectors
            .map(|numbers| format!("vec{width}u({})", numbers.join(", ")))
            .collect();
        let stored = format!("array<vec{width}u, {}>", vectors.len());
        Some(Self {
            functions: format!(
                "fn pack_{name}(value: {name}) -> {stored} {{ return {stored}({}); }}\n\
                 fn unpack_{name}(words: {stored}) -> {name} {{ return {value}; }}\n",
                vectors.join(", ")
            ),
            stored,
        })
    }
}

struct Walk<'a> {
    types: &'a Module,
    /// The numbers in a vector.
    width: u32,
    /// For every four bytes of the struct, the expression of their bits.
    numbers: Vec<String>,
}

impl Walk<'_> {
    /// The expression that makes the member at `path` from the words. Also notes the way back.
    fn unpack(&mut self, member: Handle<Type>, offset: u32, path: &str) -> String {
        let Type { name, inner } = &self.types.types[member];
        let (maker, parts): (String, Vec<String>) = match *inner {
            TypeInner::Scalar(scalar) => return self.number(scalar.kind, offset, path),
            TypeInner::Vector { size, scalar } => {
                let parts = (0..size as u32)
                    .map(|n| self.number(scalar.kind, offset + 4 * n, &format!("{path}[{n}]")));
                (format!("vec{}", size as u32), parts.collect())
            }
            // The only matrices are 3 by 3, with 16 bytes to a column.
            TypeInner::Matrix { scalar, .. } => {
                let parts = (0..9).map(|n| {
                    let (column, row) = (n / 3, n % 3);
                    self.number(
                        scalar.kind,
                        offset + 16 * column + 4 * row,
                        &format!("{path}[{column}][{row}]"),
                    )
                });
                ("mat3x3f".to_owned(), parts.collect())
            }
            TypeInner::Struct { ref members, .. } => {
                let parts = members.iter().map(|member| {
                    let path = format!("{path}.{}", member.name.as_deref().unwrap_or_default());
                    self.unpack(member.ty, offset + member.offset, &path)
                });
                (name.clone().unwrap_or_default(), parts.collect())
            }
            // The module then fails to compile, and the error shows this.
            _ => ("unsupported_member".to_owned(), Vec::new()),
        };
        format!("{maker}({})", parts.join(", "))
    }

    fn number(&mut self, kind: ScalarKind, offset: u32, path: &str) -> String {
        let index = offset / 4;
        self.numbers[index as usize] = format!("bitcast<u32>({path})");
        let scalar = match kind {
            ScalarKind::Float => "f32",
            ScalarKind::Sint => "i32",
            _ => "u32",
        };
        format!(
            "bitcast<{scalar}>(words[{}][{}])",
            index / self.width,
            index % self.width
        )
    }
}
