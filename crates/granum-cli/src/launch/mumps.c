// The calls into MUMPS. They are in C, since the layout of its one struct changes between versions.
// Each is collective over all ranks, and returns the same code on each: INFOG(1) of its manual.

#include <dmumps_c.h>
#include <stdint.h>
#include <stdlib.h>

_Static_assert(sizeof(MUMPS_INT) == sizeof(int32_t), "granum needs MUMPS with 32-bit indices");

// The manual counts from 1.
#define ICNTL(n) icntl[(n) - 1]
#define INFOG(n) infog[(n) - 1]

enum { START = -1, END = -2, ANALYSE = 1, FACTORISE = 2, SOLVE = 3 };
enum { ALL_RANKS = -987654, POSITIVE_DEFINITE = 1, ENTRIES_ON_ANY_RANK = 3, NOT_DEFINITE = -40 };

// The work space may grow to this many percent over its estimate.
enum { MOST_SPARE_ROOM = 2000 };

static int32_t run(DMUMPS_STRUC_C *solver, int job) {
    solver->job = job;
    dmumps_c(solver);
    return solver->INFOG(1);
}

DMUMPS_STRUC_C *granum_mumps_start(void) {
    DMUMPS_STRUC_C *solver = calloc(1, sizeof *solver);
    if (!solver) abort();
    solver->comm_fortran = ALL_RANKS;
    solver->sym = POSITIVE_DEFINITE;
    solver->par = 1;
    run(solver, START);
    // It prints nothing.
    solver->ICNTL(1) = solver->ICNTL(2) = solver->ICNTL(3) = solver->ICNTL(4) = 0;
    solver->ICNTL(18) = ENTRIES_ON_ANY_RANK;
    return solver;
}

// The rows and columns count from 1, and must stay until the end.
int32_t granum_mumps_analyse(
    DMUMPS_STRUC_C *solver, int32_t size, int64_t entries, int32_t *rows, int32_t *columns
) {
    solver->n = size;
    solver->nnz_loc = entries;
    solver->irn_loc = rows;
    solver->jcn_loc = columns;
    return run(solver, ANALYSE);
}

static int lacks_work_space(int32_t code) {
    return code == -8 || code == -9 || code == -17 || code == -20;
}

int32_t granum_mumps_factorise(DMUMPS_STRUC_C *solver, double *values) {
    solver->a_loc = values;
    while (lacks_work_space(run(solver, FACTORISE)) && solver->ICNTL(14) < MOST_SPARE_ROOM) {
        solver->ICNTL(14) *= 2;
    }
    solver->a_loc = NULL;
    // Outside the root of its tree it only counts negative pivots.
    return solver->INFOG(1) >= 0 && solver->INFOG(12) > 0 ? NOT_DEFINITE : solver->INFOG(1);
}

// Only the first rank's side is read, and replaced by the solution.
int32_t granum_mumps_solve(DMUMPS_STRUC_C *solver, double *side) {
    solver->rhs = side;
    run(solver, SOLVE);
    solver->rhs = NULL;
    return solver->INFOG(1);
}

void granum_mumps_end(DMUMPS_STRUC_C *solver) {
    run(solver, END);
    free(solver);
}
