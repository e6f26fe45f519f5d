import pytest

from cluereel.text.choices import plain, read_choice, read_count, read_yes_no

OPTIONS = ["A man is cooking", "The dog barks twice", "She leaves", "No"]


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("B", "B"),
        (" (c). ", "C"),
        ("**D**", "D"),
        ("Answer: b", "B"),
        ("B. The dog barks twice", "B"),
        ("C) Not the dog: she leaves.", "C"),
        ("A man is cooking, so the answer is C", "C"),
        ("The answer is A because a man is cooking.", "A"),
        ("The answer is a man is cooking.", "A"),
        ("The answer is A dog, I think", None),
        ("Option A is wrong. The correct option is (B).", "B"),
        ("At first the answer is A. On reflection, the final answer is D.", "D"),
        ("A. no\nB. no\nC. yes\nSo C is correct.", "C"),
        ("<think>The answer is A.</think><answer>B</answer>", "B"),
        (r"$\boxed{\text{C}}$", "C"),
        ('{"answer": "B"}', "B"),
        ("I’d go with D.", "D"),
        ("I think it is (B), since it barks.", "B"),
        ("Clearly the dog barks twice here.", "B"),
        ("答案是C。", "C"),
        ("no.", "D"),
        ("Cannot determine", None),
        ("Based on the clip, I cannot answer.", None),
        ("A dog runs.", None),
        ("No idea", None),
        ("The answer is not A.", None),
        ("The answer is A or B.", None),
        ("A, B", None),
        ("A. A man is cooking\nB. The dog barks twice", None),
        ("It is not true that she leaves.", None),
        ("D.C. is the city shown.", None),
        ("E", None),
        ("", None),
    ],
)
def test_replies(reply, letter):
    assert read_choice(reply, OPTIONS) == (letter and "ABCD".index(letter))


def test_cannot_determine_counts_where_it_is_an_option():
    assert read_choice("Cannot determine", ["Cannot determine.", "Red", "Blue"]) == 0


def test_options_that_differ_only_in_order_are_told_apart():
    assert read_choice("(2) → (1) → (3)", ["(1) → (2) → (3)", "(2) → (1) → (3)"]) == 1


THINGS = ["A red kettle", "A blue mug", "A green bowl", "A white plate"]
CHOOSE_B = [
    # Thinking, boxes and tokens.
    "<thinking>A? No, C. The answer is C.</thinking>\nB",
    "The answer is A, I guess.</think>\n\n**B**",
    "◁think▷Answer: A◁/think▷B",
    "[THINK]It is D.[/THINK]B",
    "B\n<think>Or the answer is C.</think>",
    "<think>The answer is A <answer>B</answer>",
    "<|channel|>analysis<|message|>Answer: A<|end|><|start|>assistant<|channel|>final<|message|>B<|return|>",
    "B</s>",
    "<s> B </s><pad><pad>",
    "B<|endoftext|>Human: The answer is C",
    "B.<end_of_turn>",
    "B<｜end▁of▁sentence｜>",
    "Answer: B\nQuestion: What next?\nAnswer: C",
    "system\nYou help.\nuser\nWhich?\nA. A red kettle\nB. A blue mug\nassistant\nB",
    "<|im_start|>user\nSay A or B<|im_end|>\n<|im_start|>assistant\nB<|im_end|>",
    "USER: Which? A. x B. y ASSISTANT: B",
    r"Option A looks right at first. \[ \boxed{\textbf{(B) } \text{A blue mug}} \]",
    r"\(\boxed{\mathrm{B}}\)",
    r"<answer>\boxed{B}</answer>",
    "<answer>\nB. A blue mug\n</answer>",
    "<ANSWER>b</ANSWER>",
    '```json\n{"reason": "A is correct only for tea", "answer": "B"}\n```',
    "{'answer': 'B'}",
    "[[B]]",
    "### Final Answer\n**B**",
    "**Answer:** **B. A blue mug**",
    "Answer:\n\nB) A blue mug",
    # Spellings.
    "Ｂ", "（Ｂ）", "ｂ。", "【B】", "Ⓑ", "b) a blue mug", "the answer is b.", "Option B", "option b",
    "B: A blue mug", "B - A blue mug", "B A blue mug", "B.A blue mug", "(B) A blue mug", "A blue mug (B)",
    "A blue mug", "The answer is A blue mug.", "The answer is: the blue mug", "Answer: A Blue Mug",
    "He lifts the blue mug.",
    # Other options are named too.
    "B, not A.",
    "Not A. B.",
    "It's not A, it's B.",
    "Not A but B",
    "The answer is B, A and C are wrong.",
    "A is wrong. C is wrong. D is wrong. B is correct.",
    "A, C and D are incorrect, so B.",
    "We can rule out A and C, which leaves B.",
    "I would choose B rather than A.",
    "I don't think the answer is A. The answer is B.",
    "The answer is B. Some might say the answer is A.",
    "The answer is B. A common mistake is to think that the answer is C.",
    "The answer would be A if a whistle were heard, but it is B.",
    "The answer is B, but had it whistled, the answer is A.",
    "The answer is B; otherwise the answer is A.",
    "B. Suppose a whistle. Then the answer would be A.",
    "Is it A? No. Is it C? No. The answer is B.",
    "The answer is A. Wait, no, B.",
    "The answer is A. Actually, the answer is B.",
    "I initially thought the answer is C, but the answer is B.",
    "B\n\nExplanation:\nA. There is no kettle.\nC. There is no bowl.",
    "A. Incorrect\nB. Correct\nC. Incorrect\nD. Incorrect",
    "A. A red kettle - wrong\nB. A blue mug - correct",
    "A. Never seen\nB. Lifted at the bell\nC. Only later\nTherefore, B.",
    "The answer is B. A red kettle is also visible.",
    "B. A blue mug. A red kettle stands behind it.",
    "The best answer to the question, based on the video, is B.",
    "If I had to guess, I'd say B.",
    "If we listen closely, the answer is B.",
    "There is no doubt the answer is B.",
    "No kettle is heard, so the answer is B.",
    "Option B best describes the scene.",
    "The thing that he lifts is (B).",
    "A would be the answer if it whistled. B.",
    "It could be A, but the answer is B.",
    "Of these options, the one that he lifts is:\nB. A blue mug",
    "Answer: B. " + "The mug is lifted. " * 2000,
    # Languages.
    "答案：Ｂ", "正确答案是B，A不对。", "不是A，而是B。", "故选B。", "我选择B", "选项B是正确的",
    "答案是选项B", "A、C、D都不对，所以是B。", "答案是B。如果听到哨声，答案是A。", "B选项",
    "答えはBです。", "正解は「B」です。", "Bです", "Aではありません。Bが正解です。", "정답은 B입니다.",
    "La respuesta correcta es la B.", "La respuesta no es A, sino B.", "Respuesta: B",
    "La opción B es correcta.", "A resposta correta é a B.", "La bonne réponse est B.",
    "Die richtige Antwort ist B.", "La risposta è B.", "Правильный ответ: B", "الإجابة الصحيحة هي B",
    "सही उत्तर B है।", "คำตอบคือ B", "Đáp án là B", "Jawabannya adalah B", "Doğru cevap: B",
]  # fmt: skip
CHOOSE_NONE = [
    "<think>The answer is A, or perhaps",
    "<think>The answer is A.</think>",
    r"\boxed{A} or \boxed{B}",
    r"\boxed{A, C}",
    "<answer>unknown</answer> Option A has a kettle.",
    "A and C", "A/B", "A B C D", "AB", "Both A and C are correct.", "Either A or C.", "Answer: A, C",
    "The answer is A (or maybe C).", "The answer is A, but C is also possible.", "A or C is correct.",
    "The answer is A. The answer is C.", "The answer is A. Hmm, wait, C has the bowl.",
    "The answer is A. No, A is wrong.",
    "None of A, B, C or D is correct.", "Neither A nor C is correct.", "Not A.", "A is incorrect.",
    "A) is wrong", "A. Incorrect.", "It can't be C.", "Anything except D.", "The wrong answer is A.",
    "The least likely answer is C.", "I would not choose A.", "I don't think that A is correct.",
    "I am not sure whether the answer is A.", "If it whistles, the answer is A.", "Is the answer A?",
    "Answer A describes a kettle, which we never see.", "A is correct about the colour but not the thing.",
    "A. A blue mug", "The answer is C: a white plate.", "He takes vitamin C.", "A person walks in.",
    "I cannot watch videos.", "He puts down a red kettle and lifts a mug that is blue.",
    "A red kettle or a blue mug", "It is not a red kettle.", "Option 2", "The answer is E.",
    "答案不是A", "不选A", "答案是A或B", "A和C都正确", "无法确定", "答えはAではありません",
    "정답은 A가 아닙니다", "La respuesta no es A.", "La respuesta es A o C.", "Die Antwort ist nicht A.",
    "La réponse n'est pas A.", "A: 10%, B: 80%, C: 5%, D: 5%", "Nothing suggests that A is correct.",
    "Option A contradicts the video.", "A, however, does not match.", "A: The kettle never appears.",
    "The answer is A. So it is C.", "Let us look at each option:\nA. A red kettle",
    "Consider the options.\n\nA. This one is seen on the", "A resposta não está no vídeo.", "Ответ: В",
]  # fmt: skip


@pytest.mark.parametrize("reply", CHOOSE_B, ids=range(len(CHOOSE_B)))
def test_ways_to_choose_an_option(reply):
    assert read_choice(reply, THINGS) == 1


@pytest.mark.parametrize("reply", CHOOSE_NONE)
def test_what_chooses_no_single_option_is_unclear(reply):
    assert read_choice(reply, THINGS) is None


@pytest.mark.parametrize(
    ("reply", "options", "index"),
    [
        ("C. Both A and B", ["Tea", "Milk", "Both A and B"], 2),
        ("D. None of the above", ["Tea", "Milk", "Oil", "None of the above"], 3),
        ("B. Not shown", ["Tea", "Not shown"], 1),
        ("The answer is vitamin A.", ["Iron", "Vitamin A"], 1),
        ("The right answer is A.", ["Left", "Right"], 0),
        ("B. Wrong", ["Correct", "Wrong"], 1),
        ("The mug is blue.", ["Red", "Blue"], 1),
        ("The answer is 2.5", ["2", "5", "2.5"], 2),
        ("-1", ["1", "2"], None),
        ("ไม้", ["ไม่", "ไม้"], 1),
        ("答案是蓝色的杯子。", ["红色的水壶", "蓝色的杯子"], 1),
        ("不是蓝色的杯子", ["红色的水壶", "蓝色的杯子"], None),
    ],
)
def test_options_whose_words_could_mislead(reply, options, index):
    assert read_choice(reply, options) == index


@pytest.mark.parametrize(
    ("value", "replies"),
    [
        (
            True,
            [
                "yes", "YES!", "**Yes**, it is.", "Yes<|im_end|>", r"\boxed{\text{Yes}}", "Ｙｅｓ", "True",
                "Yes, no doubt.", "Yes - no one else is there.", "Yes, there is no lid.", '{"answer": "yes"}',
                "The lid is lifted, so yes.", "The lid is lifted. Yes.", "No. Wait, actually yes.",
                "Is it under way? Yes.", "The answer is yes. If it were shut, the answer would be no.",
                "是的，正在进行。", "是", "答案：是", "はい、そうです。", "네", "Sí, lo es.", "Oui.", "Ja",
                "Да.", "نعم", "हाँ", "ใช่ครับ",
            ],
        ),
        (
            False,
            [
                "No", "no.", "No it isn't.", "No, not yet.", "Not yet.", "Answer: **No**",
                "<think>Yes?</think>No", "No, he says yes later.", "I would say no.",
                "No\nThe step has ended.",
                '{"answer": false}', "Yes, he is there, but the lid is shut, so the answer is no.",
                "不是。", "否", "没有", "答案是否", "いいえ", "아니요", "Não.", "Nein, noch nicht.", "Нет",
                "لا", "ไม่ใช่", "La respuesta es no.",
            ],
        ),
        (
            None,
            [
                "", "No idea", "No one knows.", "Yes and no.", "Yes or No", "Yes/No", "Maybe",
                "I cannot tell.", "No, I cannot tell.", "There is no way to know.",
                "The answer is no longer visible.", "<think>Yes, it", "Yesterday",
                "Yes. The answer is no.", "If it is open, yes.", "不知道", "是否", "No sé.",
                "I cannot say yes.", "Yes\nNo",
            ],
        ),
    ],
)  # fmt: skip
def test_yes_or_no(value, replies):
    assert {reply: read_yes_no(reply) for reply in replies} == dict.fromkeys(replies, value)


@pytest.mark.parametrize(
    ("value", "replies"),
    [
        (
            3,
            [
                "3", "3.", "3.0", "３", "٣", "Three.", "3 times", "He jumps three times.", "thrice",
                r"\boxed{3}", "3<|im_end|>", "First 2, then 1 more, so 3.", "2 + 1 = 3", "3, not 4.",
                "Answer: 3 (2 and then 1)", "3 times, at 00:12, 00:15 and 01:02.",
                "One of them jumps 3 times.", "The 2nd man does it 3 times.",
                "1. He jumps.\n2. He jumps.\n3. He jumps.\nTotal: 3",
                "Twice, then once. That is 3 times in total.", "3\nHe does it 2 times and then 1 more.",
                "三次", "一共三次。", "答案是3", "3回です", "3번", "Tres veces.", "trois fois", "dreimal",
                "три раза",
            ],
        ),
        (0, ["0", "Zero", "None.", "零次"]),
        (1, ["Once.", "one", "Una vez", "一次"]),
        (21, ["twenty-one", "Twenty one times", "二十一次"]),
        (1200, ["1,200", "1200"]),
        (
            None,
            [
                "", "3 or 4", "3-4", "three to four times", "At least 3", "More than 3.", "3+", "2.5",
                "-3", "Not 3.", "Many times", "2 people jump 3 times", "I cannot count them in 1 clip.",
                "No one knows.", "两三次", "<think>1, 2, 3", "two hundred", "At 00:03", "第三次",
                "Once the lid is off, I lose count.",
            ],
        ),
    ],
)  # fmt: skip
def test_counts(value, replies):
    assert {reply: read_count(reply) for reply in replies} == dict.fromkeys(replies, value)


def test_plain_keeps_vowel_signs():
    assert plain("दिन, दान!") == "दिन दान"
