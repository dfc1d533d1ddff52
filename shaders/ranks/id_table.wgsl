// Finds a member of a clump by its id, on one of several ranks. An array over all ids would grow with
// the whole bed, so the members are hashed into as many chains as the last search kept spheres.

fn chain_of(id: u32) -> u32 {
    return ((id * 0x9e3779b9u) >> 4u) % plan.listed;
}

// The sort must have emptied the chains.
fn enter_id(id: u32, index: u32) {
    store_id_next(index, exchange_id_head(chain_of(id), index));
}

fn index_by_id(id: u32) -> u32 {
    var index = load_id_head(chain_of(id));
    while index != NONE && load_grain(index).id != id {
        index = load_id_next(index);
    }
    return index;
}
