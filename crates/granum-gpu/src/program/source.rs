//! The text of the WGSL module, and its validation.

use granum_base::{Error, ErrorKind, Result};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use crate::protocol::{Array, SmallBuffer};

/// Starts the line before each file, so that a fault's place can be found.
const FILE_MARK: &str = "// file: ";

/// What the module uses where the adapter has it.
pub const EXTENSIONS: Capabilities =
    Capabilities::SUBGROUP.union(Capabilities::MEMORY_DECORATION_COHERENT);

/// The buffer that a binding stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Small(SmallBuffer),
    Page(Array, usize),
}

/// The text of the module, and the resource of each binding number.
#[derive(Default)]
pub struct Source {
    pub text: String,
    pub resources: Vec<Resource>,
}

impl Source {
    pub fn add_file(&mut self, path: &str, text: &str) {
        self.text.extend([FILE_MARK, path, "\n", text]);
    }

    /// Declares the variable of the next binding number.
    pub fn bind(&mut self, resource: Resource, space: &str, declaration: &str) {
        self.text += &format!(
            "@group(0) @binding({}) var<{space}> {declaration};\n",
            self.resources.len()
        );
        self.resources.push(resource);
    }

    /// Parses and validates the module, allowing only core WebGPU and the [`EXTENSIONS`].
    pub fn analyse(&self) -> Result<(naga::Module, ModuleInfo)> {
        let module = naga::front::wgsl::parse_str(&self.text).map_err(|error| {
            self.fault(error.location(&self.text), error.emit_to_string(&self.text))
        })?;
        let info = Validator::new(ValidationFlags::all(), EXTENSIONS)
            .validate(&module)
            .map_err(|error| {
                self.fault(error.location(&self.text), error.emit_to_string(&self.text))
            })?;
        Ok((module, info))
    }

    fn fault(&self, location: Option<naga::SourceLocation>, message: String) -> Error {
        let before = &self.text[..location.map_or(0, |location| location.offset as usize)];
        let (_, file) = before.rsplit_once(FILE_MARK).unwrap_or(("", "generated"));
        let place = format!(
            "shaders/{}:{}",
            file.lines().next().unwrap_or(""),
            file.matches('\n').count()
        );
        Error::new(
            ErrorKind::Device,
            message,
            "this is a fault in granum; please report it",
        )
        .at(place)
    }
}
