// The texts of the first screen and the tour, in Chinese. tour-en.js has the same keys.

export default {
  start: {
    says: {
      reads: (word, key) => `模型读到“${word}”时，它的一个注意力头最关注“${key}”。`,
      writes: (word, key) => `模型写“${word}”时，它的一个注意力头最关注“${key}”。`,
    },
    tour: "开始导览",
    everything: "查看整个模型",
    hint: ({ layer, head }) => `点击一个词，或输入你自己的句子。这是第 ${layer} 层的第 ${head} 个注意力头。`,
    guided: "训练时告诉过它代词指的是哪个名词。",
  },
  tour: {
    name: "导览",
    step: (step, steps) => `第 ${step} / ${steps} 步`,
    skip: "跳过",
    back: "← 上一步",
    next: "下一步 →",
    finish: "自由探索 →",
    unverified: "正在运行的代码不按论文的方法给键打分，所以这一步没有可显示的内容。",
    vector: {
      title: "词变成向量",
      about: "模型只会处理数字。它把文本切成词元，并为每个词元学到了一串数，这就是向量。",
      task: "点击另一个词，看看这些数怎样变化。",
      outcome: (piece, nearest) =>
        `“${piece}”有它自己的向量。与它最像的向量属于${nearest.map((one) => `“${one}”`).join("")}。`,
      strip: "每道条纹是一个数：红色为正，蓝色为负。",
    },
    asking: {
      title: "一个词提问，其他词回答",
      about: "每个词由自己的向量算出一个问题（查询）和一个回答（键）。键与查询越匹配，分数就越高。",
      task: (word) => `点击“${word}”，让它提问。`,
      outcome: (word, key, score) => `“${word}”提问时，“${key}”的键最匹配，分数是 ${score}。`,
      query: (piece) => `${piece} 的查询`,
      score: "各个键的分数",
    },
    softmax: {
      title: "Softmax 把分数变成权重",
      about: "权重不会是负数，总和为 1。这个词随后按权重的比例，吸收各个词所带的信息。",
      task: "下面是各个分数。你认为哪个词元得到的权重最大？请点击它。",
      outcome: (right, key, lead, weight) =>
        `${right ? "对" : "不对"}，“${key}”的分数最高。它领先 ${lead}，因此得到了 ${weight}% 的权重。`,
      score: "分数",
      weight: "权重",
    },
    heads: {
      title: "许多头同时提问",
      about: "前面看到的只是一个头。每一层有好几个头，每个头都学到了自己的查询和键。",
      task: "点击另一个头，看看同一个词在那里关注什么。",
      onlyOne: "这个模型每层只有一个头，请进入下一步。",
      outcome: (head, word, key, meaning) =>
        `在第 ${head} 头里，“${word}”最关注“${key}”。${meaning || "每个头问的问题都不一样。"}`,
    },
    why: {
      title: "改一个词，看看为什么",
      about: "权重只说明头在看哪里，不说明它是否起作用。想知道这一点，就在两个句子之间逐个互换各个头的输出。",
      task: "把“tired”（累）改成“wide”（宽），让“it”指街道。",
      anyWord: "修改第二个句子中的一个词。",
      grid: "每个数表示这个头承载了多少差别：0 是没有，1 是全部。",
    },
    off: {
      title: "关掉一个头",
      about: "如果模型需要某个头，没有它译文就会受影响。",
      task: "拨动开关，看看译文会怎样。",
      changed: (changed, all) =>
        `没有这个头，${all === 1 ? "译文" : changed === 1 ? "两个译文中有一个" : "两个译文都"}变了。标出的词依赖这个头。`,
      same: "译文没有变。在这里模型没有这个头也行：权重大不等于真的有用。",
    },
    decoder: {
      title: "解码器做出选择",
      about: "解码器一次写一个词元。它看原句，也看已经写出的部分，然后给每个词元一个概率。",
      task: "点击另一个词元，模型会从你的选择接着写。",
      outcome: (piece, probability, translation) =>
        `模型给“${piece}”的概率是 ${probability}。按你的选择接着写，整句译文成了：${translation}`,
    },
  },
};
