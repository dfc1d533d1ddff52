//! Numbers as spreadsheets and old programs spell them.

use granum_model::{Error, Result};

use crate::message::quoted;

/// A number with either decimal mark, a typographic minus, or Fortran's exponent.
pub(crate) fn number(cell: &str) -> Option<f64> {
    let respell = |letter| match letter {
        ',' => '.',
        '−' => '-',
        'D' | 'd' => 'e',
        other => other,
    };
    let respelled = || cell.chars().map(respell).collect::<String>().parse().ok();
    cell.parse().ok().or_else(respelled)
}

/// The whole number in up to eight `bytes`.
pub(crate) fn unsigned(bytes: &[u8], is_big_endian: bool) -> u64 {
    let shift_in = |sum: u64, &byte: &u8| sum << 8 | u64::from(byte);
    match is_big_endian {
        true => bytes.iter().fold(0, shift_in),
        false => bytes.iter().rfold(0, shift_in),
    }
}

/// Reads the numbers of one file, which must agree on the decimal mark.
#[derive(Debug, Default)]
pub(crate) struct Numbers {
    mark: Option<char>,
}

impl Numbers {
    pub fn read(&mut self, name: &str, cell: &str) -> Result<f64> {
        let Some(value) = number(cell).filter(|value| value.is_finite()) else {
            return Err(Error::input(
                format!("{name} is {}, but it must be a finite number", quoted(cell)),
                "write it like -0.25 or 5e-4, without a unit or thousands marks",
            ));
        };
        if let Some(mark) = cell.chars().find(|letter| matches!(letter, '.' | ','))
            && let earlier = *self.mark.get_or_insert(mark)
            && earlier != mark
        {
            return Err(Error::input(
                format!(
                    "{name} is {}, but earlier numbers have \"{earlier}\" as their decimal mark",
                    quoted(cell)
                ),
                "use one decimal mark throughout, and no thousands marks",
            ));
        }
        Ok(value)
    }
}
