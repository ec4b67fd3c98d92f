//! Text with the statistics of technical English: a few words are everywhere, and most are rare.

use std::sync::LazyLock;

use fastrand::Rng;

type Words = LazyLock<Vec<&'static str>>;

static GLUE: Words =
    LazyLock::new(|| split("the to a of and in is it that for on with this when not but we from as so"));
static COMMON: Words = LazyLock::new(|| {
    split(
        "test file error build function change value request user config server type module \
    query cache table field method client update string path check result handler index branch version \
    response message schema token route service package thread column script option event page list \
    timeout login deploy socket parser buffer worker queue header report import export session record \
    migration container render layout window button image upload search filter payment invoice account",
    )
});
static SYLLABLES: Words = LazyLock::new(|| {
    split(
        "ba ren to mi ka lo ver sta nu dex por li gan te sor vi mat ro pe dal cor fi \
    zen tra mo gel na ber su tin ra pol",
    )
});
const VOCABULARY: f64 = 30_000.0;

pub struct Prose {
    random: Rng,
    /// The words that a question and its answer keep returning to.
    subject: Vec<String>,
}

impl Prose {
    /// The same number always gives the same subject and texts.
    pub fn about(number: usize) -> Self {
        let mut random = Rng::with_seed(xxhash_rust::xxh3::xxh3_64(&number.to_le_bytes()));
        Self { subject: (0..12).map(|_| word(&mut random)).collect(), random }
    }

    /// The same subject, in other texts.
    pub fn reworded(self, seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), ..self }
    }

    /// About 25 words, which name most of the subject.
    pub fn question(&mut self) -> String {
        let mut words = vec!["Why does".to_owned()];
        for named in &self.subject {
            words.push(if self.random.u8(..12) > 0 { named.clone() } else { word(&mut self.random) });
            words.push(GLUE[self.random.usize(..GLUE.len())].to_owned());
        }
        words.join(" ") + "?"
    }

    /// 70 words.
    pub fn answer(&mut self) -> String {
        let words = (1..=70).map(|place| {
            let word = match self.random.u8(..10) {
                0..4 => GLUE[self.random.usize(..GLUE.len())].to_owned(),
                4..6 => self.subject[self.random.usize(..self.subject.len())].clone(),
                _ => word(&mut self.random),
            };
            word + if place % 14 == 0 { ". " } else { " " }
        });
        words.collect()
    }

    /// One of 2,000 source files, some of which are edited far more often than the rest.
    pub fn path(&mut self) -> String {
        let rank = zipf(&mut self.random, 2_000.0);
        format!("src/{}/{}.rs", word_of_rank(rank % 20), word_of_rank(rank))
    }
}

/// A rank below `count`, as likely as 1 / (rank + 10).
fn zipf(random: &mut Rng, count: f64) -> usize {
    (10.0 * (count / 10.0 + 1.0).powf(random.f64())) as usize - 10
}

fn word(random: &mut Rng) -> String {
    word_of_rank(zipf(random, VOCABULARY))
}

fn word_of_rank(rank: usize) -> String {
    COMMON.get(rank).map(|&word| word.to_owned()).unwrap_or_else(|| {
        let digits =
            std::iter::successors(Some(rank), |rest| Some(rest / SYLLABLES.len()).filter(|&rest| rest > 0));
        digits.map(|digit| SYLLABLES[digit % SYLLABLES.len()]).collect()
    })
}

fn split(words: &str) -> Vec<&str> {
    words.split(' ').collect()
}
