//! Line and scatter charts as SVG. The examples that reproduce the papers' experiments include this file.

use std::ops::Range;

use cascadence::{Error, Result};
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// Colours that are distinguishable in print and with most forms of colour blindness.
const COLOURS: [u32; 12] = [
    0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x332288, 0x882255, 0x999933,
    0x44aa99, 0x555555, 0xaa4499,
];
pub const FONT: (&str, u32) = ("sans-serif", 16);
/// Padding on each side of an axis, as a fraction of the data's range.
const AXIS_MARGIN: f64 = 0.03;

pub fn colour(index: usize) -> RGBColor {
    let [_, red, green, blue] = COLOURS[index % COLOURS.len()].to_be_bytes();
    RGBColor(red, green, blue)
}

/// Formats `value` with three significant digits, or as an integer if it has more digits than that.
pub fn format_number(value: f64) -> String {
    // A tick at zero can be off by a rounding error.
    let value = if value.abs() < 1e-12 { 0.0 } else { value };
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 12.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 {
        return text;
    }
    text.trim_end_matches('0').trim_end_matches('.').into()
}

/// An (x, y) coordinate.
pub type Point = (f64, f64);

pub struct Axis<'a> {
    pub title: &'a str,
    /// Formats a tick value.
    pub label: &'a dyn Fn(f64) -> String,
}

impl<'a> Axis<'a> {
    pub fn numeric(title: &'a str) -> Self {
        Axis {
            title,
            label: &format_number,
        }
    }
}

pub struct Line {
    /// The label in the legend.
    pub name: Option<String>,
    pub colour: usize,
    pub points: Vec<Point>,
}

/// A translucent area between two lines.
pub struct Band {
    pub colour: usize,
    pub lower: Vec<Point>,
    pub upper: Vec<Point>,
}

pub struct Dot {
    pub position: Point,
    pub colour: usize,
}

pub struct Tick {
    pub position: f64,
    pub label: String,
}

pub struct Chart {
    pub width: u32,
    pub height: u32,
    pub lines: Vec<Line>,
    pub bands: Vec<Band>,
    pub dots: Vec<Dot>,
    /// Faint line segments behind the other data.
    pub whiskers: Vec<[Point; 2]>,
    /// A range that the x axis must include, in addition to that of the data.
    pub x_span: Option<Range<f64>>,
    /// Explicit ticks that replace the automatic ones on the x axis.
    pub x_ticks: Option<Vec<Tick>>,
    pub legend: SeriesLabelPosition,
}

type SvgArea<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type SvgPlot<'a, 'b> =
    ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type DrawResult = Result<(), DrawingAreaErrorKind<std::io::Error>>;

impl Chart {
    pub fn new(width: u32, height: u32) -> Chart {
        Chart {
            width,
            height,
            lines: Vec::new(),
            bands: Vec::new(),
            dots: Vec::new(),
            whiskers: Vec::new(),
            x_span: None,
            x_ticks: None,
            legend: SeriesLabelPosition::UpperRight,
        }
    }

    pub fn to_svg(&self, x: Axis, y: Axis) -> Result<String> {
        draw_svg(self.width, self.height, |area| {
            let span_ends = self.x_span.iter().flat_map(|span| [span.start, span.end]);
            let x_range = compute_axis_range(self.points().map(|(x, _)| x).chain(span_ends));
            let y_range = compute_axis_range(self.points().map(|(_, y)| y));
            let mut plot = ChartBuilder::on(area)
                .margin(12)
                .margin_right(45)
                .x_label_area_size(45)
                .y_label_area_size(70)
                .build_cartesian_2d(x_range, y_range)?;
            draw_axes(
                &mut plot,
                &x,
                &y,
                if self.x_ticks.is_some() { 0 } else { 7 },
            )?;
            draw_ticks(area, &mut plot, self.x_ticks.as_deref().unwrap_or_default())?;
            self.draw_data(&mut plot)?;
            if self.lines.iter().any(|line| line.name.is_some()) {
                plot.configure_series_labels()
                    .position(self.legend.clone())
                    .background_style(WHITE.mix(0.85))
                    .label_font(FONT)
                    .draw()?;
            }
            Ok(())
        })
    }

    fn points(&self) -> impl Iterator<Item = Point> {
        let on_lines = self.lines.iter().flat_map(|line| &line.points);
        let on_bands = self
            .bands
            .iter()
            .flat_map(|band| band.lower.iter().chain(&band.upper));
        let on_whiskers = self.whiskers.as_flattened();
        let dots = self.dots.iter().map(|dot| dot.position);
        on_lines
            .chain(on_bands)
            .chain(on_whiskers)
            .copied()
            .chain(dots)
    }

    fn draw_data(&self, plot: &mut SvgPlot) -> DrawResult {
        let whisker = |ends: &[Point; 2]| PathElement::new(ends.to_vec(), BLACK.mix(0.12));
        let dot = |dot: &Dot| Circle::new(dot.position, 2, colour(dot.colour).filled());
        let polygon = |band: &Band| {
            let outline = band.lower.iter().chain(band.upper.iter().rev());
            Polygon::new(
                Vec::from_iter(outline.copied()),
                colour(band.colour).mix(0.18),
            )
        };
        plot.draw_series(self.bands.iter().map(polygon))?;
        plot.draw_series(self.whiskers.iter().map(whisker))?;
        plot.draw_series(self.dots.iter().map(dot))?;
        for line in &self.lines {
            let style = colour(line.colour).stroke_width(2);
            let series = plot.draw_series(LineSeries::new(line.points.iter().copied(), style))?;
            if let Some(name) = &line.name {
                let legend_swatch = move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style);
                series.label(name).legend(legend_swatch);
            }
        }
        Ok(())
    }
}

fn compute_axis_range(values: impl Iterator<Item = f64>) -> Range<f64> {
    let mut min = f64::MAX;
    let mut max = f64::MIN;
    for value in values {
        min = min.min(value);
        max = max.max(value);
    }
    if max < min {
        return 0.0..1.0;
    }
    let margin = if max > min {
        AXIS_MARGIN * (max - min)
    } else {
        1.0
    };
    min - margin..max + margin
}

fn draw_axes(plot: &mut SvgPlot, x: &Axis, y: &Axis, x_label_count: usize) -> DrawResult {
    plot.configure_mesh()
        .x_desc(x.title)
        .y_desc(y.title)
        .x_label_formatter(&|value| (x.label)(*value))
        .y_label_formatter(&|value| (y.label)(*value))
        .x_labels(x_label_count)
        .y_labels(8)
        .max_light_lines(0)
        .bold_line_style(BLACK.mix(0.07))
        .label_style(FONT)
        .draw()
}

fn draw_ticks(area: &SvgArea, plot: &mut SvgPlot, ticks: &[Tick]) -> DrawResult {
    let Range {
        start: bottom,
        end: top,
    } = plot.y_range();
    let style = TextStyle::from(FONT.into_font()).pos(Pos::new(HPos::Center, VPos::Top));
    for Tick {
        position: at,
        label,
    } in ticks
    {
        plot.draw_series([PathElement::new(
            [(*at, bottom), (*at, top)],
            BLACK.mix(0.07),
        )])?;
        let (x, y) = plot.backend_coord(&(*at, bottom));
        area.draw(&PathElement::new([(x, y), (x, y + 5)], BLACK))?;
        area.draw_text(label, &style, (x, y + 9))?;
    }
    Ok(())
}

/// Returns the SVG image that `draw_contents` draws.
pub fn draw_svg(
    width: u32,
    height: u32,
    draw_contents: impl FnOnce(&SvgArea) -> DrawResult,
) -> Result<String> {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, (width, height)).into_drawing_area();
    area.fill(&WHITE)
        .and_then(|()| draw_contents(&area))
        .and_then(|()| area.present())
        .map_err(|error| Error::numerical(format!("cannot draw a plot: {error}")))?;
    drop(area);
    Ok(svg)
}
