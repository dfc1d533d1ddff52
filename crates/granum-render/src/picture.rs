//! Pixels, with text and plain marks on them, and PNG.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::Vec2;
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use crate::colors::{self, Color};

/// Near the start of every picture file, by which granum knows its own.
pub(crate) const SIGNATURE: &str = "granum render";

pub(crate) struct Picture {
    /// The width and height.
    pub size: [usize; 2],
    /// In rows from the top.
    pub pixels: Vec<[u8; 3]>,
}

#[derive(Clone, Copy)]
pub(crate) struct Font(RasterHeight);

impl Font {
    /// For a picture of this size.
    pub fn suiting([width, height]: [usize; 2]) -> Self {
        Self(match height.min(width * 3 / 4) {
            ..900 => RasterHeight::Size16,
            900..1400 => RasterHeight::Size24,
            _ => RasterHeight::Size32,
        })
    }

    /// Of one letter, in pixels.
    pub fn cell(self) -> Vec2 {
        let width = get_raster_width(FontWeight::Regular, self.0);
        Vec2::new(width as f32, self.0.val() as f32)
    }
}

impl Picture {
    pub fn blank(size: [usize; 2]) -> Self {
        Self {
            size,
            pixels: vec![[255; 3]; size[0] * size[1]],
        }
    }

    fn blend(&mut self, [x, y]: [usize; 2], color: Color, opacity: f32) {
        if x < self.size[0] && y < self.size[1] {
            let pixel = &mut self.pixels[y * self.size[0] + x];
            let mixed = Color::from_array(pixel.map(f32::from)).lerp(color, opacity);
            *pixel = mixed.to_array().map(|channel| (channel + 0.5) as u8);
        }
    }

    /// Fills a rectangle from its top left corner.
    pub fn fill(&mut self, corner: Vec2, size: Vec2, color: Color) {
        let end = corner + size;
        for y in corner.y as usize..end.y as usize {
            for x in corner.x as usize..end.x as usize {
                self.blend([x, y], color, 1.0);
            }
        }
    }

    pub fn line(&mut self, from: Vec2, to: Vec2) {
        let (first, last, along) = (from.min(to) - 2.0, from.max(to) + 2.0, to - from);
        for y in first.y as usize..last.y as usize {
            for x in first.x as usize..last.x as usize {
                let off = Vec2::new(x as f32, y as f32) - from;
                let share = (off.dot(along) / along.length_squared().max(1.0)).clamp(0.0, 1.0);
                let cover = (1.1 - off.distance(along * share)).clamp(0.0, 1.0);
                self.blend([x, y], colors::INK, cover);
            }
        }
    }

    /// Writes from the top left corner. A letter that the font lacks becomes `?`.
    pub fn text(&mut self, corner: Vec2, text: &str, font: Font) {
        let glyph = |letter| get_raster(letter, FontWeight::Regular, font.0);
        let glyphs = text.chars().filter_map(|c| glyph(c).or_else(|| glyph('?')));
        for (place, glyph) in glyphs.enumerate() {
            let left = corner.x as usize + place * glyph.width();
            for (y, row) in (corner.y as usize..).zip(glyph.rows()) {
                for (x, &ink) in (left..).zip(row) {
                    self.blend([x, y], colors::INK, f32::from(ink) / 255.0);
                }
            }
        }
    }

    /// As a PNG file within an address, for a page.
    pub fn data_url(&self) -> String {
        let mut png = Vec::new();
        // Only a picture without pixels cannot be written to memory, and it has nothing to show.
        self.write_png(&mut png).ok();
        format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png))
    }

    pub fn write_png(&self, out: impl Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(out, self.size[0] as u32, self.size[1] as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder.add_text_chunk("Software".into(), SIGNATURE.into())?;
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        Ok(writer.finish()?)
    }
}
