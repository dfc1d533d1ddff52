//! The shapes with which bodies and convex grains collide, as the arrays of `shaders/narrow_phase/piece.wgsl`.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::DVec3;
use granum_base::{NONE, Result};
use granum_geometry::convex::{MAX_VERTICES, SolidKind};
use granum_geometry::narrow_phase::{self, FacetMesh, Polytope, ShapeKind};
use granum_model::Template;

use crate::protocol::structs::{
    ClumpTemplate, CollisionShape, Facet, FacetNode, ShapeFace, ShapeVertex, columns,
};
use crate::protocol::{Array, Capacity, Solid, UNBOUNDED};
use crate::state::Buffers;

/// Points are measured from the middle of their shape's box, so that f32 suffices.
#[derive(Default)]
pub struct CollisionShapes {
    shapes: Vec<CollisionShape>,
    /// Those of convex grains, which lie after the bodies'.
    solids: Vec<CollisionShape>,
    templates: Vec<ClumpTemplate>,
    edges: Vec<u32>,
    vertices: Vec<ShapeVertex>,
    faces: Vec<ShapeFace>,
    facets: Vec<Facet>,
    nodes: Vec<FacetNode>,
}

impl CollisionShapes {
    pub fn new(shapes: &[narrow_phase::CollisionShape], templates: &[Template]) -> Self {
        // Shapes of one polytope or sheet share its arrays.
        let (mut all, mut known) = (Self::default(), HashMap::<*const (), CollisionShape>::new());
        for shape in shapes {
            let (middle, plain) = (shape.bounds.center, CollisionShape::zeroed());
            let (kind, arrays) = match &shape.kind {
                ShapeKind::Plane => (Solid::Plane, plain),
                ShapeKind::Round { .. } => (Solid::Round, plain),
                ShapeKind::Cylinder { .. } => (Solid::Cylinder, plain),
                ShapeKind::Drum { .. } => (Solid::Drum, plain),
                ShapeKind::Polytope(polytope) => {
                    let entry = known.entry(Arc::as_ptr(polytope).cast());
                    (
                        Solid::Polytope,
                        *entry.or_insert_with(|| all.add_polytope(polytope, middle)),
                    )
                }
                ShapeKind::Sheet(sheet) => {
                    let entry = known.entry(Arc::as_ptr(sheet).cast());
                    (
                        Solid::Sheet,
                        *entry.or_insert_with(|| all.add_sheet(sheet, middle)),
                    )
                }
            };
            all.shapes.push(CollisionShape {
                axes: columns(shape.frame.matrix3),
                origin: shape.frame.transform_point3(middle).as_vec3(),
                owner: shape.owner as u32,
                half: shape.bounds.half.as_vec3(),
                kind: kind as u32,
                thickness: shape.thickness.min(UNBOUNDED) as f32,
                ..arrays
            });
        }
        templates
            .iter()
            .for_each(|template| all.add_template(template));
        all
    }

    pub fn reserve(&self, capacity: &mut Capacity) {
        capacity.shapes = self.shapes.len() as u32;
        capacity.shape_vertices = self.vertices.len() as u32;
        capacity.shape_faces = self.faces.len() as u32;
        capacity.shape_edges = self.edges.len() as u32;
        capacity.facets = self.facets.len() as u32;
        capacity.facet_nodes = self.nodes.len() as u32;
    }

    pub fn load(self, buffers: &Buffers) -> Result<()> {
        buffers.fill(
            Array::CollisionShape,
            self.shapes.into_iter().chain(self.solids),
        )?;
        buffers.fill(Array::Template, self.templates)?;
        buffers.fill(Array::ShapeEdge, self.edges)?;
        buffers.fill(Array::ShapeVertex, self.vertices)?;
        buffers.fill(Array::ShapeFace, self.faces)?;
        buffers.fill(Array::Facet, self.facets)?;
        buffers.fill(Array::FacetNode, self.nodes)
    }

    fn add_template(&mut self, template: &Template) {
        let first_edge = self.edges.len() as u32;
        let mut shape = NONE;
        if let Some(solid) = &template.solid {
            shape = (self.shapes.len() + self.solids.len()) as u32;
            let (kind, half) = match solid.kind {
                SolidKind::Polytope => (Solid::Polytope, DVec3::splat(solid.reach)),
                SolidKind::Capsule => (Solid::Round, solid.radius + solid.half_length() * DVec3::Z),
                SolidKind::Cylinder => (
                    Solid::Cylinder,
                    DVec3::splat(solid.radius).with_z(solid.half_length()),
                ),
            };
            let first = self.add_vertices(solid.vertices.iter().copied(), DVec3::ZERO);
            self.solids.push(CollisionShape {
                half: half.as_vec3(),
                kind: kind as u32,
                thickness: solid.inradius as f32,
                first,
                count: solid.vertices.len() as u32,
                first_face: self.faces.len() as u32,
                faces: solid.faces.len() as u32,
                ..CollisionShape::zeroed()
            });
            self.faces.extend(solid.faces.iter().map(|face| ShapeFace {
                normal: face.normal.as_vec3(),
                middle: face.middle.as_vec3(),
                ..ShapeFace::zeroed()
            }));
            self.edges.extend(
                solid
                    .edges
                    .iter()
                    .map(|&[from, to]| u32::from(from) + MAX_VERTICES as u32 * u32::from(to)),
            );
        }
        self.templates.push(ClumpTemplate {
            inertia: template.inertia.as_vec3(),
            members: template.members.len() as u32,
            shape,
            first_edge,
            edges: self.edges.len() as u32 - first_edge,
            spin_factor: template.spin_factor() as f32,
        });
    }

    /// Returns the number of the first.
    fn add_vertices(&mut self, points: impl Iterator<Item = DVec3>, middle: DVec3) -> u32 {
        let first = self.vertices.len() as u32;
        self.vertices.extend(points.map(|point| ShapeVertex {
            position: (point - middle).as_vec3(),
            neighbours: 0,
        }));
        first
    }

    /// Returns a shape that has only the places in the arrays, and the point inside.
    fn add_polytope(&mut self, polytope: &Polytope, middle: DVec3) -> CollisionShape {
        let first_face = self.faces.len() as u32;
        for face in &polytope.faces {
            let corners = face.corners.iter().copied();
            let mean = corners.clone().sum::<DVec3>() / face.corners.len() as f64;
            let first = self.add_vertices(corners, middle);
            self.faces.push(ShapeFace {
                normal: face.normal.as_vec3(),
                first,
                middle: (mean - middle).as_vec3(),
                corners: face.corners.len() as u32,
            });
        }
        CollisionShape {
            center: (polytope.center - middle).as_vec3(),
            first: self.add_vertices(polytope.vertices.iter().copied(), middle),
            count: polytope.vertices.len() as u32,
            first_face,
            faces: polytope.faces.len() as u32,
            ..CollisionShape::zeroed()
        }
    }

    /// The same for a sheet.
    fn add_sheet(&mut self, sheet: &FacetMesh, middle: DVec3) -> CollisionShape {
        // One more vertex ends the neighbours of the last.
        let first = self.add_vertices(sheet.vertices.iter().copied().chain([middle]), middle);
        let neighbours = sheet
            .half_edges
            .iter()
            .map(|&[_, to]| sheet.vertices[to as usize]);
        let first_neighbour = self.add_vertices(neighbours, middle);
        for (vertex, number) in self.vertices[first as usize..first_neighbour as usize]
            .iter_mut()
            .zip(0..)
        {
            let before = sheet.half_edges.partition_point(|&[from, _]| from < number);
            vertex.neighbours = first_neighbour + before as u32;
        }

        let (first_facet, first_node) = (self.facets.len() as u32, self.nodes.len());
        let moved = |vertex: u32| if vertex == NONE { NONE } else { first + vertex };
        let facets = sheet.facets.iter().zip(&sheet.opposite_vertices);
        self.facets
            .extend(facets.map(|(vertices, opposites)| Facet {
                vertices: vertices.map(moved).into(),
                opposites: opposites.map(moved).into(),
                ..Facet::zeroed()
            }));
        self.nodes
            .resize(first_node + sheet.nodes(), FacetNode::zeroed());
        let nodes = &mut self.nodes[first_node..];
        for number in (0..nodes.len()).rev() {
            let (end, facet) = match sheet.children(number) {
                Some([_, second]) => (nodes[second].end, NONE),
                None => (number as u32 + 1, first_facet + sheet.facet(number)),
            };
            let bounds = sheet.bounds(number);
            nodes[number] = FacetNode {
                center: (bounds.center - middle).as_vec3(),
                along: bounds.axes.x_axis.as_vec3(),
                inward: bounds.axes.y_axis.as_vec3(),
                half: bounds.half.as_vec3(),
                end,
                facet,
                ..FacetNode::zeroed()
            };
        }
        CollisionShape {
            first: first_node as u32,
            count: nodes.len() as u32,
            ..CollisionShape::zeroed()
        }
    }
}
