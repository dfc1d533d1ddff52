//! The tables of an output folder, as dictionaries of arrays.

use granum_io::results::{Column, Table};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::Array;

/// A value that Python gets as a numpy array for each column.
pub struct Arrays(pub Table);

impl<'py> IntoPyObject<'py> for Arrays {
    type Target = PyDict;
    type Output = Bound<'py, PyDict>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let arrays = PyDict::new(py);
        for (name, column) in self.0.0 {
            let array = match column {
                Column::Text(cells) => py.import("numpy")?.call_method1("array", (cells, "str")),
                Column::Whole(cells) => Array::flat(cells).into_pyobject(py),
                Column::Numbers(cells) => Array::flat(cells).into_pyobject(py),
            };
            arrays.set_item(name, array?)?;
        }
        Ok(arrays)
    }
}
