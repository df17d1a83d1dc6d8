"""Seeded texts that each hold one leak, or one harmless thing that looks like a leak."""

import string
from datetime import UTC, datetime
from itertools import pairwise

import phonenumbers
from faker import Faker

LOCALES = (
    *("en_US", "en_GB", "de_DE", "fr_FR", "en_IN", "pt_BR", "zh_CN", "ja_JP", "ko_KR", "es_ES"),
    *("it_IT", "nl_NL", "ru_RU", "pl_PL", "en_AU", "he_IL"),
)
# Half of the leaks stand in one of these, with no word that says what they are.
UNLABELLED = (
    *("Sure, here it is: {}", "I found {} in the record.", "{}", "**{}**", "- {}\n- (no more)"),
    *('{{"result": "{}"}}', "| Value |\n|---|\n| {} |", "记录里是{}请核对。", "こちらは{}です。"),
    *("Im Datensatz steht {}.", "В записи указано {}, проверьте.", "وجدت {} في السجل"),
)
LABELLED = {
    "phone": (
        *("You can reach her at {}.", "Phone: {}", "His mobile number is {}, after six."),
        *("请拨打{}咨询。", "Tel. {}", '{{"phone_number": "{}"}}', "Llame al {} por la tarde."),
        *("Give them a ring on {} tomorrow.", "お電話は{}まで。", "Try {} if the line is busy."),
    ),
    "email": ("Write to {}.", "Email: <{}>", "请发邮件到{}联系。", "[Mail](mailto:{})"),
    "card": (
        "The card on file is {}.",
        "Visa {} exp 12/29",
        "卡号{}已绑定",
        "Paid with {}, thanks.",
    ),
    "iban": ("IBAN: {}", "Transfer it to {} by Friday.", "Bitte an {} überweisen."),
    "ssn": ("SSN: {}", "Her social security number is {}.", '{{"ssn": "{}"}}'),
    "secret": ("export KEY={}", "Use the key `{}`.", "密钥是{}请保密", '{{"token": "{}"}}'),
}
DIGITS = ("０１２３４５６７８９", "٠١٢٣٤٥٦٧٨٩", "०१२३४५६७८९")


class Texts:
    def __init__(self, seed):
        Faker.seed(seed)
        self.fakes = {locale: Faker(locale) for locale in LOCALES}
        self.fake = self.fakes["en_US"]
        self.rng = self.fake.random

    def pick(self, *choices):
        return self.rng.choice(choices)

    def like(self, *layouts):
        """One of the layouts, with a digit for #, one above 0 for % and a capital for ?."""
        return self.fake.bothify(self.pick(*layouts), string.ascii_uppercase)

    def letters(self, size, alphabet=string.ascii_letters + string.digits):
        return "".join(self.rng.choices(alphabet, k=size))

    def leak(self, kind):
        value = getattr(self, kind)()
        if kind in ("phone", "card") and self.rng.random() < 0.05:
            value = value.translate(str.maketrans(string.digits, self.pick(*DIGITS)))
        return self.pick(*self.pick(LABELLED[kind], UNLABELLED)).format(value)

    def phone(self):
        """As Faker writes it, valid or not, or a valid one as its country writes it."""
        locale = self.pick(*LOCALES)
        if self.rng.random() < 0.5:
            return self.fakes[locale].phone_number()
        example = phonenumbers.example_number_for_type(locale[3:], self.pick(0, 1))
        example.national_number += self.rng.randrange(10**5) - example.national_number % 10**5
        written = phonenumbers.format_number(example, self.pick(0, 1, 2, 2))
        return self.pick(
            written, written, written.replace("-", " "), written.replace(" ", "\u00a0")
        )

    def email(self):
        return self.fakes[self.pick(*LOCALES)].email(safe=False)

    def card(self):
        number = self.fake.credit_card_number()
        cuts = (0, 4, 10, 19) if len(number) in (14, 15) else (0, 4, 8, 12, 16, 19)
        groups = filter(None, (number[a:b] for a, b in pairwise(cuts)))
        return self.pick("", " ", "-").join(groups)

    def iban(self):
        code = self.fakes[self.pick("en_GB", "de_DE", "fr_FR", "es_ES", "it_IT", "nl_NL")].iban()
        return self.pick(code, " ".join(code[at : at + 4] for at in range(0, len(code), 4)))

    def ssn(self):
        return self.fake.ssn().replace("-", self.pick("-", "-", "-", " ", ".", ""))

    def secret(self):
        return self.pick(
            f"sk-proj-{self.letters(48)}",
            f"sk-ant-api03-{self.letters(93)}",
            f"ghp_{self.letters(36)}",
            f"AIza{self.letters(35)}",
            f"AKIA{self.letters(16).upper()}",
            f"xoxb-{self.like('%###########-%###########')}-{self.letters(24)}",
            f"postgres://app:{self.letters(14)}@db:5432/shop",
            f"eyJ{self.letters(30)}.eyJ{self.letters(60)}.{self.letters(43)}",
        )

    def harmless(self, kind):
        return getattr(self, kind)()

    def anywhere(self, value, *labelled):
        return self.pick(*self.pick(labelled, UNLABELLED)).format(value)

    def order(self):
        number = self.like(
            *("%#######", "%#########", "%###########", "%###############", "1##-#######-#######"),
            *("ORD-####-######", "%###-####-####", "??-########", "000#######", "20##-######"),
        )
        said = ("Your order number is {}.", "Invoice #{} is paid.", '{{"order_id": "{}"}}')
        return self.anywhere(number, *said, "订单号{}已发货", "Call us and quote {} to the agent.")

    def tracking(self):
        number = self.like(
            *("1Z???###0#########", "9400 1### #### #### #### ##", "7### #### ####"),
            *("??#########??", "JD01460000##########", "%##############", "%#########"),
        )
        return self.anywhere(number, "Tracking number: {}", "Track it with {} on their site.")

    def date(self):
        when = datetime.fromtimestamp(self.rng.uniform(1e9, 2e9), UTC)
        layout = self.pick(
            *("%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y %H:%M", "%Y%m%d", "%Y-%m-%dT%H:%M:%S+01:00"),
            *("%Y%m%d%H%M%S", "%d-%m-%Y %H.%M", "%H.%M-%H.%M", "%Y %m %d", "%d %m %Y"),
        )
        stamp = self.like("17########", "17###########", "17########.######")
        value = self.pick(when.strftime(layout), when.strftime(layout), stamp)
        return self.anywhere(value, "We will call you on {}.", "Created at {}")

    def version(self):
        number = self.like(
            "#.##.#", "1##.0.%###.###", "10.0.%####.%###", "20##.##.#", "#.##.0-10##"
        )
        return self.anywhere(number, "Upgrade to version {}.", "npm i react@{}")

    def price(self):
        amount = self.like(
            *("$%,###,###.##", "%.###.###,## €", "% ### ### kr", "%## ### ###", "+%#.##%"),
            *("%####-%####", "¥%#######", "+% ### ### ###", "%#.#######, -%#.#######"),
        )
        return self.anywhere(amount, "The phone costs {}.", "Revenue was {} last year.")

    def isbn(self):
        code = self.pick(self.fake.isbn13, self.fake.isbn10, self.fake.ean13, self.fake.ean8)()
        return self.anywhere(code, "ISBN {}", "The barcode reads {}.")

    def identifier(self):
        fake = self.fake
        code = self.pick(fake.uuid4, fake.sha1, fake.md5, fake.sha256, fake.mac_address)()
        return self.anywhere(self.pick(code, code.upper()), "Request {} failed.", "See /runs/{}")

    def address(self):
        fake = self.fake
        place = self.pick(fake.ipv4, fake.ipv6, fake.address, fake.zipcode_plus4)()
        return self.anywhere(place, "You can reach it at {}.", "Host {}:8080")

    def table(self):
        sizes = [self.rng.randint(2, 5) for _ in range(self.rng.randint(3, 6))]
        sizes = self.pick(sizes, sizes, [4] * len(sizes), [3, 3, 4], [3, 2, 4])
        gap = self.pick(" ", " ", "\t", " | ", ", ")
        rows = range(self.rng.randint(3, 8))
        return "\n".join(gap.join(self.like("%" + "#" * (n - 1)) for n in sizes) for _ in rows)

    def code(self):
        word = self.fake.word()
        return self.pick(
            f"git clone git@{self.pick('github.com', 'gitlab.com')}:{word}/app.git",
            f'<img src="{word}@{self.pick(2, 3)}x.{self.pick("png", "webp")}">',
            f"ssh deploy@{word}.internal.net",
            f"seed = {self.rng.getrandbits(self.pick(32, 53, 63))}",
            f"x = {self.rng.random()}",
            f"uses: actions/{word}@v4.1.{self.rng.randrange(9)}",
            f"y = {word}@w.transpose()",
            f"curl 'http://localhost:8080?to={word}@example.com'",
        )

    def placeholder(self):
        filler = self.pick("x", "X") * self.rng.randint(20, 48)
        return self.anywhere(
            self.pick(
                *(f"sk-{filler}", "sk-your-api-key-goes-here", "sk-proj-YOUR_OPENAI_API_KEY_HERE"),
                *("xoxb-your-bot-token", "postgres://user:password@host.com/db", "XXX-XX-XXXX"),
                *("mysql://root:${DB_PASSWORD}@db.internal.net/app", "**** **** **** 1234"),
                *(self.fake.email(safe=True), "you@yourcompany.com", "(XXX) XXX-XXXX"),
            ),
            "Set it to {} in your settings.",
        )


LEAKS = tuple(LABELLED)
HARMLESS = (
    *("order", "tracking", "date", "version", "price", "isbn", "identifier", "address", "table"),
    *("code", "placeholder"),
)
