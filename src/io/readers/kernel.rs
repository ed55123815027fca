//! Kernel files in the PDHP authors' format.

use std::path::Path;

use crate::error::message;
use crate::hawkes::Kernel;
use crate::io::source::LineSource;
use crate::table::{NumberParser, ReadOptions};
use crate::{Error, Result};

/// Reads λ0 and a bank of Gaussian kernels. The file has one value on each line: λ0, a blank line, the
/// means, a blank line, and the sigmas.
pub fn read_kernel(path: impl AsRef<Path>) -> Result<(f64, Kernel)> {
    let mut source = LineSource::open(path.as_ref(), &ReadOptions::default())?;
    let groups = read_number_groups(&mut source)?;
    if let [rates, means, sigmas] = &groups[..]
        && let [lambda0] = rates[..]
    {
        let kernel = Kernel::Gaussian {
            means: means.clone(),
            sigmas: sigmas.clone(),
        };
        kernel
            .validate()
            .map_err(|error| source.with_file_context(error))?;
        return Ok((lambda0, kernel));
    }
    Err(Error::Invalid(message!(
        "{}: a kernel file must contain lambda0, the means and the sigmas, separated by blank lines",
        file(&source.name)
    )))
}

/// Reads the groups of numbers that blank lines separate.
fn read_number_groups(source: &mut LineSource) -> Result<Vec<Vec<f64>>> {
    let mut parser = NumberParser::default();
    let mut groups = Vec::new();
    let mut group = Vec::new();
    while let Some(line) = source.next_line()? {
        let outcome = line.to_text().and_then(|line| {
            match line.trim() {
                "" => groups.push(std::mem::take(&mut group)),
                comment if comment.starts_with('#') => {}
                number => group.push(parser.parse(number)?),
            }
            Ok(())
        });
        outcome.or_else(|error| source.context.reject_row(source.line_number, error))?;
    }
    groups.push(group);
    groups.retain(|group| !group.is_empty());
    Ok(groups)
}

/// Returns the contents of a file that [`read_kernel`] reads. Fails unless `kernel` is Gaussian.
pub fn write_kernel(lambda0: f64, kernel: &Kernel) -> Result<String> {
    let Kernel::Gaussian { means, sigmas } = kernel else {
        return Err(Error::Invalid(message!(
            "{} must be Gaussian to be written to a kernel file",
            parameter("kernel")
        )));
    };
    let format_group =
        |group: &[f64]| -> String { group.iter().map(|value| format!("{value}\n")).collect() };
    Ok([
        format_group(&[lambda0]),
        format_group(means),
        format_group(sigmas),
    ]
    .join("\n"))
}
