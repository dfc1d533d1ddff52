//! What the backends rely on in a linkage, and how few copies it makes.

use granum_base::random::bits;

use super::*;

/// Builds a linkage and checks everything that its documentation promises.
fn checked(bodies: u32, joints: &[[u32; 2]], contacts: &[[u32; 2]]) -> Linkage {
    let coupling = |&bodies| Coupling {
        bodies,
        ..Coupling::default()
    };
    let contact = |&bodies| RigidContact {
        bodies,
        ..RigidContact::default()
    };
    let couplings: Vec<_> = joints.iter().map(coupling).collect();
    let found = contacts.iter().map(contact).collect();
    let linkage = Linkage::new(bodies as usize, &couplings, found, Vec::new());
    let ends = [joints, contacts].concat();

    let (mut link, mut copy) = (0, 0);
    for tile in &linkage.tiles {
        assert_eq!((tile.first_link, tile.first_copy), (link, copy));
        assert!((1..=LINK_SLOTS).contains(&tile.copies));
        let mut last_colours = vec![None; tile.copies as usize];
        for (colour, &end) in tile.colour_ends.iter().enumerate() {
            for Link { item, slots } in &linkage.links[link as usize..end as usize] {
                for (&slot, body) in slots.iter().zip(ends[*item as usize]) {
                    assert_eq!(slot == NONE, body == NONE);
                    if slot != NONE {
                        assert_eq!(linkage.copies[(copy + slot) as usize], body);
                        assert_ne!(last_colours[slot as usize].replace(colour), Some(colour));
                    }
                }
            }
            link = end;
        }
        assert!(!last_colours.contains(&None), "a copy has no link");
        copy += tile.copies;
    }
    assert_eq!(link as usize, ends.len());
    assert_eq!(copy as usize, linkage.copies.len());
    let mut items: Vec<_> = linkage.links.iter().map(|link| link.item).collect();
    items.sort_unstable();
    assert!(items.into_iter().eq(0..link));

    let mut by_body: Vec<u32> = (0..copy).collect();
    by_body.sort_by_key(|&copy| linkage.copies[copy as usize]);
    assert_eq!(linkage.copies_by_body, by_body);
    let start = |body| by_body.partition_point(|&c| linkage.copies[c as usize] < body) as u32;
    let starts: Vec<_> = (0..=bodies).map(start).collect();
    assert_eq!(linkage.copy_starts, starts);
    linkage
}

fn tile_of(linkage: &Linkage, link: usize) -> usize {
    (linkage.tiles).partition_point(|tile| tile.first_link as usize <= link)
}

/// The joints of trucks of 8 bodies, and four contacts of each with the floor.
fn trucks(count: u32) -> [Vec<[u32; 2]>; 2] {
    let parts = |parts| (0..count).flat_map(move |truck| (1..=parts).map(move |n| (8 * truck, n)));
    [
        parts(7).map(|(frame, n)| [frame + n, frame]).collect(),
        parts(4).map(|(frame, n)| [frame + n, NONE]).collect(),
    ]
}

#[test]
fn random_graphs_keep_every_promise() {
    checked(3, &[], &[]);
    for seed in 0..60 {
        let draw = |counter, below: u32| (bits(seed, counter) % u64::from(below)) as u32;
        let bodies = 2 + draw(0, [6, 60, 900][seed as usize % 3]);
        let link = |n: u32| {
            let [first, second] = [3, 4].map(|k| draw(2 * u64::from(n) + k, bodies));
            let is_on_wall = second == first || n.is_multiple_of(7);
            [first, if is_on_wall { NONE } else { second }]
        };
        let links: Vec<_> = (0..draw(1, 3000)).map(link).collect();
        let (joints, contacts) = links.split_at(links.len().min(draw(2, bodies) as usize));
        let build = || checked(bodies, joints, contacts);
        assert_eq!(build(), build());
    }
}

#[test]
fn small_islands_fill_tiles_and_are_not_split() {
    let [joints, contacts] = trucks(100);
    let linkage = checked(800, &joints, &contacts);
    assert_eq!(linkage.copies.len(), 800);
    assert_eq!(linkage.tiles.len() as u32, 100u32.div_ceil(LINK_SLOTS / 8));
}

#[test]
fn a_mechanism_keeps_its_joints_in_one_tile_within_a_large_island() {
    let [joints, mut contacts] = trucks(100);
    contacts.extend((0..99).map(|truck| [8 * truck + 7, 8 * truck + 13]));
    let linkage = checked(800, &joints, &contacts);
    let mut tiles = [None; 100];
    for (number, link) in linkage.links.iter().enumerate() {
        if let Some(tile) = tiles.get_mut(link.item as usize / 7) {
            let here = tile_of(&linkage, number);
            assert_eq!(*tile.get_or_insert(here), here);
        }
    }
}

#[test]
fn a_long_chain_on_the_floor_is_cut_once_a_tile() {
    let joints: Vec<_> = (1..1000).map(|body| [body, body - 1]).collect();
    let contacts: Vec<_> = (0..2000).map(|n| [n / 2, NONE]).collect();
    let linkage = checked(1000, &joints, &contacts);
    assert_eq!(linkage.copies.len(), 1000 + linkage.tiles.len() - 1);
}

#[test]
fn a_pile_has_few_copies() {
    let mut contacts = Vec::new();
    for body in 0..1000 {
        for stride in [1, 10, 100].into_iter().filter(|s| body / s % 10 < 9) {
            contacts.extend([[body, body + stride]; 2]);
        }
    }
    let copies = checked(1000, &[], &contacts).copies.len();
    assert!(copies < 1700, "{copies}");
}

#[test]
fn a_tray_under_many_contacts_spreads_over_tiles() {
    let contacts: Vec<_> = (0..10_000).map(|n| [1 + n / 4, 0]).collect();
    let linkage = checked(2501, &[], &contacts);
    let trays = linkage.copy_starts[1];
    assert!(trays < 10_000 / LINK_COLOURS * 5 / 4, "{trays}");
    assert!(linkage.copies.len() - (trays as usize) <= 2500 + linkage.tiles.len());
}
