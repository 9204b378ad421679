// The program's English warnings and failures in Chinese: a pattern for each, and a function of the pattern's groups.

const QUOTED = '(".*"(?: and more)?)';
const words = (list) =>
  list.replace(/"(.*?)"(, |$| and more)/g, (_, word, end) => `“${word}”${end === " and more" ? "等" : ""}`);
const about = (before, after = "") => new RegExp(`${before} ${QUOTED}${after}`, "s");

export default [
  [
    about("never trained on", ", so"),
    (list) => `模型训练时没见过${words(list)}，译文可能有错。请换些词，或换用更大的模型。`,
  ],
  [about("can't spell", ":"), (list) => `模型无法拼写${words(list)}，所以原样照抄。`],
  [about("lost track of", "\\."), (list) => `模型漏掉了${words(list)}，它的位置是猜的，请检查。`],
  [about("seems to leave out", "\\."), (list) => `译文似乎漏掉了${words(list)}。`],
  [/markup around|in another order/, () => "照抄的内容或标记可能放错了位置，请检查。"],
  [/lacks a character of this/, () => "模型的词表缺少译文中的某个字符。"],
  [/left a sentence as it was/, () => "模型没有翻译这句话，请检查它的语言。"],
  [
    /unsure of this translation \(mean probability ([\d.]+)/,
    (p) => `模型对这个译文没有把握（词元的平均概率为 ${p}）。`,
  ],
  [/unsure of part/, () => "模型对译文的一部分没有把握，可以在“下一个词元”中查看。"],
  [/gets this text whole/, () => "整段文字一次送入模型，可能漏译。请一次只输入一句。"],
  [
    /has ([\d,]+) pieces.*at most (\d+)/,
    (count, most) => `这段文字有 ${count} 个词元，最多只能有 ${most} 个，请缩短。`,
  ],
  [/at most (\d+) KiB/, (size) => `一次最多只能发送 ${size} KiB，请缩短句子。`],
  [/is empty|can read nothing|no example in/, () => "请输入一个句子。"],
  [/^Running (.*) from (\S+) on the plain path/, (names, file) => `正在运行 ${file} 中的 ${names}，不使用加速。`],
  [/^Running .* on the plain path/, () => "正在运行改动过的模型代码，不使用加速。"],
  [
    /has no (.*), so yours is not called/,
    (names) => `这种模型没有 ${names.replaceAll(" or ", "、")}，所以不会调用你写的那一份。`,
  ],
  [/^(\S+) was trained with the shipped code/, (name) => `${name} 是用程序自带的代码训练的。`],
  [
    /^(\S+) was trained with /,
    (name) => `${name} 是用另一份代码训练的。要按训练时的样子运行，请用 --code 给出那份代码。`,
  ],
  [/code does not report (\S+?),/, (name) => `正在运行的代码没有报告 ${name}，所以画不出这个视图。`],
  [/odds are the same/, () => "在译文分开的地方，两句的概率相同，束搜索是凭后面的词选的。请改一个更靠前的词。"],
  [/^(\S+), line (\d+): (.*)\n(.*)/, (file, line, error, code) => `${file} 第 ${line} 行出错：${code}（${error}）`],
  [/No translation can begin/, () => "译文不能这样开头，请另选一个词元。"],
  [/no word that the model can read/, () => "这段文字里没有模型能读的词，译文不会有意义。"],
  [/is busy/, () => "服务正忙，请稍后重试。"],
  [/trained again/, () => "这个模型刚刚重新训练过，请刷新页面。"],
  [/no snapshots/, () => "这个模型没有训练快照，请换用自己训练的模型。"],
  [/no stored model/, () => "没有这个名字的模型，请另选一个。"],
  [
    /same translation|translations are (the same|alike)/,
    () => "两句的译文相同，没有差别可以解释。请改一个会影响译文的词。",
  ],
];
