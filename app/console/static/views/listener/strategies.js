export const STRATEGIES = [
  { name: "hybrid", label: "Hybrid", about: "The default: plays, sound and artists, blended." },
  { name: "content", label: "Content", about: "Songs whose genres are nearest to liked songs." },
  { name: "popular", label: "Popular", about: "What most listeners play." },
  { name: "eda-umda", label: "Profile, UMDA", about: "Genres that fit a profile of free weights." },
  {
    name: "eda-permutation",
    label: "Profile, permutation",
    about: "Genres that fit a profile of stepped weights.",
  },
];
