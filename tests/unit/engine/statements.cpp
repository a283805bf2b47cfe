#include "statements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace drylaunch::engine::test {
namespace {

using Bits = std::uint64_t;

constexpr Bits kLow = 0xffffffff;

const char* bitsOf(Variable variable) { return variable.wide ? "64" : "32"; }

Bits signExtended(Bits bits, unsigned bytes) {
  return static_cast<std::int64_t>(bits << (64 - 8 * bytes)) >> (64 - 8 * bytes);
}

template <class Effect>
Code simple(std::string text, Effect effect) {
  Code code;
  code.text = std::move(text);
  code.run = [effect = std::move(effect)](Activation& self) {
    effect(self);
    return Next::Statement;
  };
  return code;
}

// In `text`, {0} is the result and {1} and {2} are the operands; `widths` says which are wide.
struct Operation {
  const char* text;
  std::array<bool, 3> widths;
  Bits (*apply)(Bits, Bits);
};

constexpr std::array kNarrow{false, false, false};
constexpr std::array kWide{true, true, true};
constexpr Operation kOperations[] = {
    {"add.u32 {0}, {1}, {2}", kNarrow, [](Bits a, Bits b) { return a + b; }},
    {"add.u64 {0}, {1}, {2}", kWide, [](Bits a, Bits b) { return a + b; }},
    {"sub.u32 {0}, {1}, {2}", kNarrow, [](Bits a, Bits b) { return a - b; }},
    {"sub.u64 {0}, {1}, {2}", kWide, [](Bits a, Bits b) { return a - b; }},
    {"mul.lo.u32 {0}, {1}, {2}", kNarrow, [](Bits a, Bits b) { return a * b; }},
    {"mul.lo.u64 {0}, {1}, {2}", kWide, [](Bits a, Bits b) { return a * b; }},
    {"mad.lo.u32 {0}, {1}, 37, {2}", kNarrow, [](Bits a, Bits b) { return a * 37 + b; }},
    {"xor.b32 {0}, {1}, {2}", kNarrow, [](Bits a, Bits b) { return a ^ b; }},
    {"xor.b64 {0}, {1}, {2}", kWide, [](Bits a, Bits b) { return a ^ b; }},
    {"and.b32 {0}, {1}, {2}", kNarrow, [](Bits a, Bits b) { return a & b; }},
    {"and.b64 {0}, {1}, {2}", kWide, [](Bits a, Bits b) { return a & b; }},
    {"or.b32 {0}, {1}, {2}", kNarrow, [](Bits a, Bits b) { return a | b; }},
    {"shr.u32 {0}, {1}, {2}", kNarrow, [](Bits a, Bits b) { return b < 32 ? a >> b : 0; }},
    {"shl.b64 {0}, {1}, {2}",
     {true, true, false},
     [](Bits a, Bits b) { return b < 64 ? a << b : 0; }},
    {"mul.wide.u32 {0}, {1}, {2}", {true, false, false}, [](Bits a, Bits b) { return a * b; }},
    {"mul.wide.s32 {0}, {1}, {2}",
     {true, false, false},
     [](Bits a, Bits b) { return signExtended(a, 4) * signExtended(b, 4); }},
    {"cvt.u64.u32 {0}, {1}", {true, false, false}, [](Bits a, Bits) { return a; }},
    {"cvt.s64.s32 {0}, {1}", {true, false, false}, [](Bits a, Bits) { return signExtended(a, 4); }},
    {"cvt.u32.u64 {0}, {1}", {false, true, false}, [](Bits a, Bits) { return a; }},
};

}  // namespace

Activation::Activation() {
  variables_[0].fill({.bits = 0, .undefined = kLow});
  variables_[1].fill({.bits = 0, .undefined = ~Bits{0}});
  for (auto& array : arrays) array.fill({.bits = 0, .undefined = 0xff});
}

void Activation::set(Variable variable, Value value) {
  const Bits mask = variable.wide ? ~Bits{0} : kLow;
  variables_.at(variable.wide ? 1 : 0).at(variable.index) = {.bits = value.bits & mask,
                                                             .undefined = value.undefined & mask};
}

Code sequence(std::vector<Code> parts) {
  std::string text;
  for (Code& part : parts) text += std::exchange(part.text, {});
  return {.text = text, .run = [all = std::move(parts)](Activation& self) {
            for (const Code& part : all) {
              if (const Next next = part.run(self); next != Next::Statement) return next;
            }
            return Next::Statement;
          }};
}

Statements::Statements(Random& random)
    : random_(random), indexed_{random.oneIn(2), random.oneIn(2)} {}

Code Statements::prologue() {
  std::vector<Code> parts;
  parts.push_back(simple(R"(.local .align 16 .b8 __local_depot0[64];
.reg .b64 %SP, %SPL;
mov.u64 %SPL, __local_depot0;
cvta.local.u64 %SP, %SPL;
st.v2.u64 [%SP], {%d0, %d0};
st.v2.u64 [%SP+16], {%d0, %d0};
add.u64 %d20, %SP, 32;
setp.lt.u32 %p8, %r0, 20;
mov.pred %p9, 1;
)",
                         [](Activation& self) {
                           const Bits fill = self[{.wide = true, .index = 0}].bits;
                           for (unsigned byte = 0; byte < kArrayBytes; ++byte) {
                             self.arrays[0][byte] = {.bits = fill >> byte % 8 * 8 & 0xff};
                           }
                           self.flags = {self[{.wide = false, .index = 0}].bits < 20, true};
                         }));
  for (const bool wide : {false, true}) {
    for (unsigned index = wide ? 1 : 2; index < kSure; ++index) {
      const Variable to{.wide = wide, .index = index};
      const Variable from{.wide = wide, .index = random_.below(index)};
      const Bits factor = random_.bits() & kLow;
      const bool constant = random_.oneIn(4);
      parts.push_back(simple(fmt::format("mul.lo.u{} {}, {}, {};\n", bitsOf(to), to.name(),
                                         constant ? "3" : from.name(), factor),
                             [=](Activation& self) {
                               self.set(to, {.bits = (constant ? 3 : self[from].bits) * factor});
                             }));
    }
  }
  return sequence(std::move(parts));
}

Condition Statements::condition(const std::string& predicate) {
  const bool negated = random_.oneIn(3);
  const std::string sign = negated ? "!" : "";
  if (random_.oneIn(5)) {
    const unsigned flag = random_.below(2);
    return {.text = fmt::format("mov.pred {}, %p{};\n", predicate, 8 + flag),
            .predicate = sign + predicate,
            .holds = [=](const Activation& self) { return self.flags.at(flag) != negated; }};
  }
  const Variable left = sure(random_.oneIn(4));
  if (random_.oneIn(3)) {
    const Variable right = sure(left.wide);
    return {.text = fmt::format("setp.lt.u{} {}, {}, {};\n", bitsOf(left), predicate, left.name(),
                                right.name()),
            .predicate = sign + predicate,
            .holds = [=](const Activation& self) {
              return (self[left].bits < self[right].bits) != negated;
            }};
  }
  const Bits mask = random_.among({1U, 2U, 6U, 32U, 64U, 0x100U, 0x410U});
  return {
      .text = fmt::format("and.b{0} {1}, {2}, {3};\nsetp.eq.u{0} {4}, {1}, 0;\n", bitsOf(left),
                          left.wide ? "%d31" : "%r31", left.name(), mask, predicate),
      .predicate = sign + predicate,
      .holds = [=](const Activation& self) { return ((self[left].bits & mask) == 0) != negated; }};
}

Code Statements::statement() {
  const auto make = random_.among(
      {&Statements::arithmetic, &Statements::arithmetic, &Statements::arithmetic, &Statements::move,
       &Statements::move, &Statements::rotate, &Statements::repack, &Statements::setFlag,
       &Statements::accessArray, &Statements::accessArray, &Statements::accessArray});
  if (!random_.oneIn(4)) return (this->*make)("");
  const Condition guard = condition("%p0");
  const Code guarded = (this->*make)("@" + guard.predicate + " ");
  return simple(guard.text + guarded.text,
                [holds = guard.holds, run = guarded.run](Activation& self) {
                  if (holds(self)) run(self);
                });
}

Code Statements::arithmetic(const std::string& guard) {
  const Operation operation = kOperations[random_.below(std::size(kOperations))];
  const Variable result = sure(operation.widths[0]);
  const Variable left = sure(operation.widths[1]);
  const Variable right = sure(operation.widths[2]);
  const bool constant = random_.oneIn(3);
  const Bits bits = random_.among<Bits>({0, 1, 3, 8, 0xff, 0xffff, kLow, random_.bits() & kLow});
  return simple(guard +
                    fmt::format(fmt::runtime(operation.text), result.name(), left.name(),
                                constant ? std::to_string(bits) : right.name()) +
                    ";\n",
                [=](Activation& self) {
                  const Bits second = constant ? bits : self[right].bits;
                  self.set(result, {.bits = operation.apply(self[left].bits, second)});
                });
}

Code Statements::move(const std::string& guard) {
  const Variable to = any(random_.oneIn(2));
  const Variable first = to.index < kSure ? sure(to.wide) : any(to.wide);
  const Variable second = to.index < kSure ? sure(to.wide) : any(to.wide);
  if (random_.oneIn(2)) {
    return simple(fmt::format("{}mov.b{} {}, {};\n", guard, bitsOf(to), to.name(), first.name()),
                  [=](Activation& self) { self.set(to, self[first]); });
  }
  const Condition choice = condition("%p1");
  return simple(choice.text + fmt::format("{}selp.b{} {}, {}, {}, {};\n", guard, bitsOf(to),
                                          to.name(), first.name(), second.name(), choice.predicate),
                [=](Activation& self) { self.set(to, self[choice.holds(self) ? first : second]); });
}

// In a loop, this makes phis that feed each other.
Code Statements::rotate(const std::string& guard) {
  const bool wide = random_.oneIn(2);
  const unsigned count = 2 + random_.below(3);
  const unsigned first = random_.oneIn(3) ? kSure : random_.below(kSure + 1 - count);
  const auto at = [=](unsigned step) { return Variable{.wide = wide, .index = first + step}; };
  const std::string spare = wide ? "%d20" : "%r20";
  std::string text = fmt::format("mov.b{} {}, {};\n", bitsOf(at(0)), spare, at(0).name());
  for (unsigned step = 0; step < count; ++step) {
    text += fmt::format("{}mov.b{} {}, {};\n", guard, bitsOf(at(0)), at(step).name(),
                        step + 1 < count ? at(step + 1).name() : spare);
  }
  return simple(text, [=](Activation& self) {
    const Value kept = self[at(0)];
    for (unsigned step = 0; step < count; ++step) {
      self.set(at(step), step + 1 < count ? self[at(step + 1)] : kept);
    }
  });
}

Code Statements::repack(const std::string& guard) {
  const bool isSure = random_.oneIn(2);
  const Variable whole = isSure ? sure(true) : cargo(true);
  const Variable low{.wide = false, .index = (isSure ? 0 : kSure) + random_.below(kCargo - 1)};
  const Variable high{.wide = false, .index = low.index + 1};
  const std::string halves = "{" + low.name() + ", " + high.name() + "}";
  if (random_.oneIn(2)) {
    return simple(
        fmt::format("{}mov.b64 {}, {};\n", guard, whole.name(), halves), [=](Activation& self) {
          self.set(whole, {.bits = self[high].bits << 32 | self[low].bits,
                           .undefined = self[high].undefined << 32 | self[low].undefined});
        });
  }
  return simple(
      fmt::format("{}mov.b64 {}, {};\n", guard, halves, whole.name()), [=](Activation& self) {
        self.set(low, self[whole]);
        self.set(high, {.bits = self[whole].bits >> 32, .undefined = self[whole].undefined >> 32});
      });
}

Code Statements::setFlag(const std::string& guard) {
  const unsigned flag = random_.below(2);
  const Condition value = condition("%p1");
  return simple(value.text + fmt::format("{0}xor.pred %p{1}, %p{1}, {2};\n", guard, 8 + flag,
                                         value.predicate),
                [=](Activation& self) { self.flags.at(flag) ^= value.holds(self); });
}

Code Statements::accessArray(const std::string& guard) {
  const unsigned array = random_.below(2);
  const bool stores = random_.oneIn(2);
  const unsigned bytes = random_.among({1U, 2U, 4U, 4U, 8U});
  const unsigned elements = std::min(random_.among({1U, 1U, 1U, 2U, 4U}), 16 / bytes);
  const bool isSigned = random_.oneIn(3);
  const bool wide = bytes == 8 || random_.oneIn(5);
  const bool holdsCargo = array == 1 && (!stores || random_.oneIn(2));
  const unsigned first = holdsCargo ? kSure + random_.below(kCargo + 1 - elements)
                                    : random_.below(kSure + 1 - elements);
  const auto at = [=](unsigned element) {
    return Variable{.wide = wide, .index = first + element};
  };

  const unsigned mask = kArrayBytes - bytes * elements;
  const bool indexed = indexed_.at(array) && random_.oneIn(2);
  const Variable index = sure(false);
  const unsigned offset = indexed ? 0 : random_.below(kArrayBytes) & mask;
  const bool generic = random_.oneIn(2);
  std::string text = fmt::format("add.u64 %d20, {}, {};\n", generic ? "%SP" : "%SPL", 32 * array);
  if (indexed) {
    text +=
        fmt::format("and.b32 %r20, {}, {};\ncvt.u64.u32 %d21, %r20;\nadd.u64 %d20, %d20, %d21;\n",
                    index.name(), mask);
  }
  std::string values = at(0).name();
  for (unsigned element = 1; element < elements; ++element) values += ", " + at(element).name();
  if (elements > 1) values = "{" + values + "}";
  const std::string address = fmt::format("[%d20+{}]", offset);
  text +=
      fmt::format("{}{}{}{}.{}{} {}, {};\n", guard, stores ? "st" : "ld", generic ? "" : ".local",
                  elements > 1 ? fmt::format(".v{}", elements) : "", isSigned ? 's' : 'u',
                  8 * bytes, stores ? address : values, stores ? values : address);

  return simple(text, [=](Activation& self) {
    unsigned position = indexed ? self[index].bits & mask : offset;
    for (unsigned element = 0; element < elements; ++element) {
      Value value = stores ? self[at(element)] : Value{};
      for (unsigned shift = 0; shift < 8 * bytes; shift += 8) {
        Value& byte = self.arrays.at(array).at(position++);
        if (stores) {
          byte = {.bits = value.bits >> shift & 0xff, .undefined = value.undefined >> shift & 0xff};
        }
        value.bits |= byte.bits << shift;
        value.undefined |= byte.undefined << shift;
      }
      if (isSigned) value = {signExtended(value.bits, bytes), signExtended(value.undefined, bytes)};
      if (!stores) self.set(at(element), value);
    }
  });
}

}  // namespace drylaunch::engine::test
