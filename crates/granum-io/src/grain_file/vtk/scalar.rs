//! VTK's types of numbers.

use crate::number::unsigned;

#[derive(Clone, Copy)]
pub(super) struct Scalar {
    pub bytes: usize,
    pub is_single: bool,
    from_bits: fn(u64) -> f64,
}

impl Scalar {
    /// By its name in XML or in a legacy file.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        let name = name.strip_prefix("vtktype").unwrap_or(&name);
        let (bytes, from_bits): (usize, fn(u64) -> f64) = match name {
            "float32" | "float" => (4, |bits| f32::from_bits(bits as u32).into()),
            "float64" | "double" => (8, f64::from_bits),
            "int8" | "char" | "signed_char" => (1, |bits| (bits as i8).into()),
            "int16" | "short" => (2, |bits| (bits as i16).into()),
            "int32" | "int" | "vtkidtype" => (4, |bits| (bits as i32).into()),
            "int64" | "long" => (8, |bits| bits as i64 as f64),
            "uint8" | "unsigned_char" => (1, |bits| bits as f64),
            "uint16" | "unsigned_short" => (2, |bits| bits as f64),
            "uint32" | "unsigned_int" => (4, |bits| bits as f64),
            "uint64" | "unsigned_long" => (8, |bits| bits as f64),
            _ => return None,
        };
        let is_single = matches!(name, "float32" | "float");
        Some(Self {
            bytes,
            is_single,
            from_bits,
        })
    }

    pub fn values(self, bytes: &[u8], is_big_endian: bool) -> Vec<f64> {
        let numbers = bytes.chunks_exact(self.bytes);
        numbers
            .map(|bytes| (self.from_bits)(unsigned(bytes, is_big_endian)))
            .collect()
    }
}
