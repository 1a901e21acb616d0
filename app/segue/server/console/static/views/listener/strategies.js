export const STRATEGIES = [
  { name: "hybrid", label: "Hybrid", about: "The default: plays, sound and artists, blended." },
  { name: "content", label: "Content", about: "Songs whose genres are nearest to liked songs." },
  { name: "popular", label: "Popular", about: "What most listeners play." },
  { name: "eda-umda", label: "UMDA", about: "Nearest to the UMDA taste profile." },
  {
    name: "eda-permutation",
    label: "Permutation",
    about: "Nearest to the permutation profile.",
  },
];
