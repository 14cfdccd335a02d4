//! Lines up two lists.

/// The indices of a longest common subsequence, and last the two lengths, so that every gap ends at a pair.
pub fn align<A, B>(left: &[A], right: &[B], same: impl Fn(&A, &B) -> bool) -> Vec<(usize, usize)> {
    // How many pairs the rest of each list has in common.
    let mut common = vec![vec![0; right.len() + 1]; left.len() + 1];
    for (i, a) in left.iter().enumerate().rev() {
        for (j, b) in right.iter().enumerate().rev() {
            common[i][j] =
                if same(a, b) { common[i + 1][j + 1] + 1 } else { common[i + 1][j].max(common[i][j + 1]) };
        }
    }
    let (mut pairs, mut i, mut j) = (Vec::new(), 0, 0);
    while common[i][j] > 0 {
        if same(&left[i], &right[j]) {
            pairs.push((i, j));
            (i, j) = (i + 1, j + 1);
        } else if common[i + 1][j] == common[i][j] {
            i += 1;
        } else {
            j += 1;
        }
    }
    pairs.push((left.len(), right.len()));
    pairs
}
