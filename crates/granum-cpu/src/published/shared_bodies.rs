//! The bodies of a problem that other ranks hold too.

use glam::DVec3;
use granum_base::Halo;
use granum_base::ranks::Factoriser;
use granum_ccp::Peers;

/// All its lists have the numbers of the problem's bodies.
pub struct SharedBodies {
    pub halo: Halo,
    pub ghosts: Vec<usize>,
    /// The pistons and the rigid bodies, which all ranks hold.
    pub machines: Vec<usize>,
}

impl Peers for SharedBodies {
    fn sum(&self, value: f64) -> f64 {
        self.halo.ranks().sum(value)
    }

    fn largest(&self, value: f64) -> f64 {
        self.halo.ranks().largest(value)
    }

    fn sum_bodies(&self, bodies: &mut [[DVec3; 2]]) {
        self.halo.sum(bodies, |vectors| vectors);
        let mut sums = Vec::from_iter(self.machines.iter().map(|&body| bodies[body]));
        (self.halo.ranks()).sum_each(bytemuck::cast_slice_mut(&mut sums));
        for (&body, sum) in self.machines.iter().zip(sums) {
            bodies[body] = sum;
        }
    }

    fn number_bodies(&self, count: usize) -> (Vec<usize>, usize) {
        let (ranks, mut is_own) = (self.halo.ranks(), vec![true; count]);
        let of_first = self.machines.iter().filter(|_| !ranks.is_first());
        (self.ghosts.iter().chain(of_first)).for_each(|&body| is_own[body] = false);
        let own = (0..count).filter(|&body| is_own[body]);
        let [before, total] = ranks.before_and_total(own.clone().count());
        // Only the owner gives a body a number, so that number is also the sum over all who hold it.
        let mut numbers = vec![[DVec3::ZERO; 2]; count];
        (own.zip(before..)).for_each(|(body, number)| numbers[body][0].x = number as f64);
        self.sum_bodies(&mut numbers);
        (numbers.iter().map(|sum| sum[0].x as usize).collect(), total)
    }

    fn factoriser(&self) -> Option<&dyn Factoriser> {
        self.halo.ranks().factoriser()
    }
}
