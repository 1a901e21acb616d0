export const STRATEGIES = [
  { name: "hybrid", label: "Hybrid", about: "The default: plays, sound and artists, blended." },
  { name: "content", label: "Content", about: "Songs whose genres are nearest to liked songs." },
  { name: "popular", label: "Popular", about: "What most listeners play." },
  { name: "trending", label: "Trending", about: "Played more lately than is usual for them." },
  { name: "newest", label: "Newest", about: "The latest to be released, or else added." },
  { name: "eda-umda", label: "UMDA", about: "Nearest to the UMDA taste profile." },
  {
    name: "eda-permutation",
    label: "Permutation",
    about: "Nearest to the permutation profile.",
  },
];

export const STRATEGY_OPTIONS = STRATEGIES.map(({ name, label }) => [name, label]);
