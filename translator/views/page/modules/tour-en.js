// The texts of the first screen and the tour, in English. tour-zh.js has the same keys.

export default {
  start: {
    says: {
      reads: (word, key) => `As the model reads “${word}”, one of its attention heads looks most at “${key}”.`,
      writes: (word, key) => `As the model writes “${word}”, one of its attention heads looks most at “${key}”.`,
    },
    tour: "Take the tour",
    everything: "See the whole model",
    hint: ({ layer, head }) => `Click a word, or type your own sentence. This is head ${head} of layer ${layer}.`,
    guided: "Training showed it which noun a pronoun means.",
  },
  tour: {
    name: "Tour",
    step: (step, steps) => `Step ${step} of ${steps}`,
    skip: "Skip",
    back: "← Back",
    next: "Next →",
    finish: "Explore →",
    unverified: "The code that is running does not score keys as the paper does, so this step has nothing to show.",
    vector: {
      title: "A word becomes a vector",
      about:
        "A model works only with numbers. It cuts the text into pieces, and has learnt a list of numbers for each: a vector.",
      task: "Click another word, and watch the numbers change.",
      outcome: (piece, nearest) =>
        `“${piece}” has its own vector. The vectors most like it are those of ${nearest.map((one) => `“${one}”`).join(", ")}.`,
      strip: "Each stripe is one number: red is above zero, and blue below.",
    },
    asking: {
      title: "It asks, and the others answer",
      about:
        "From its vector, each word makes a question, its query, and an answer, its key. The better a key fits the query, the higher it scores.",
      task: (word) => `Click “${word}” to make it ask.`,
      outcome: (word, key, score) => `“${word}” asks, and the key of “${key}” fits best, with a score of ${score}.`,
      query: (piece) => `query of ${piece}`,
      score: "each key's score",
    },
    softmax: {
      title: "Softmax turns scores into weights",
      about:
        "The weights are never negative, and they sum to 1. The word then takes in that share of what each of the others holds.",
      task: "Here are the scores. Click the piece that you think gets the most weight.",
      outcome: (right, key, lead, weight) =>
        `${right ? "Yes" : "Not that one"}: “${key}” has the highest score. It leads by ${lead}, which gives it ${weight}% of the weight.`,
      score: "score",
      weight: "weight",
    },
    heads: {
      title: "Many heads ask at once",
      about: "All that was one head. Each layer has several, and each head learns its own queries and keys.",
      task: "Click another head, and see where the same word looks there.",
      onlyOne: "This model has only one head in a layer. Go on to the next step.",
      outcome: (head, word, key, meaning) =>
        `In head ${head}, “${word}” looks most at “${key}”. ${meaning || "Each head asks its own question."}`,
    },
    why: {
      title: "Change a word, and see why",
      about:
        "A weight shows where a head looks, not whether that matters. To find out, swap each head's output between two sentences.",
      task: "Change “tired” to “wide”, so that “it” means the street.",
      anyWord: "Change one word of the second sentence.",
      grid: "Each number is how much of the difference that head carries: 0 for none, 1 for all.",
    },
    off: {
      title: "Switch a head off",
      about: "If the model needs a head, a translation will suffer without it.",
      task: "Flip the switch, and watch the translations.",
      changed: (changed, all) =>
        `Without this head, ${all === 1 ? "the translation changes" : changed === 1 ? "one of the two translations changes" : "both translations change"}. The marked words depended on it.`,
      same: "Nothing changed. Here the model manages without this head: a large weight is no proof of use.",
    },
    decoder: {
      title: "The decoder chooses",
      about:
        "The decoder writes one piece at a time. It looks at the sentence and at what it has written, and gives every piece a probability.",
      task: "Click another piece, and the model goes on from your choice.",
      outcome: (piece, probability, translation) =>
        `The model gave “${piece}” a probability of ${probability}. With your choice, it writes: ${translation}`,
    },
  },
};
