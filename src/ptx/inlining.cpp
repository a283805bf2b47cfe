// DWARF in PTX gives an inlined call one range of labels, from its first instruction to its last,
// and other code can lie in between. Of the calls whose range covers an instruction, it belongs to
// the function that starts most closely above its line; failing that, to the innermost.
#include "ptx/inlining.hpp"

#include <dwarf.h>

#include <vector>

namespace drylaunch::ptx {
namespace {

struct Frame {
  std::uint32_t inlinedAt = 0;
  std::string_view name;
};

struct Claim {
  Frame frame;
  std::uint32_t functionLine = 0;  // 0 if the function cannot hold the instruction's line
};

class ChainFinder {
 public:
  ChainFinder(const DwarfTree& tree, const LabelPlaces& labels, PositionTable& positions,
              Body& body)
      : tree_(tree),
        labels_(labels),
        positions_(positions),
        body_(body),
        claims_(body.instructions.size()) {}

  void run(const DwarfEntry& function) {
    claim(function, {}, 0, claims_.size());
    visitChildren(function, {});
    for (std::size_t i = 0; i < claims_.size(); ++i) {
      std::uint32_t& index = body_.instructions[i].position;
      Position position = body_.positions[index];
      const Frame& frame = claims_[i].frame;
      if (frame.inlinedAt != 0 && position.inlinedAt == 0) {
        position.inlinedAt = frame.inlinedAt;
        position.inlinedName = frame.name;
        index = positions_.intern(position);
      }
    }
  }

 private:
  void claim(const DwarfEntry& function, const Frame& frame, std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      const Position& position = body_.positions[body_.instructions[i].position];
      const bool mayHold = position.file == function.file && position.line >= function.line;
      const std::uint32_t functionLine = mayHold ? function.line : 0;
      if (functionLine >= claims_[i].functionLine) {
        claims_[i] = {frame, functionLine};
      }
    }
  }

  void visitChildren(const DwarfEntry& parent, const Frame& caller) {
    for (const DwarfEntry* child : tree_.childrenOf(parent)) {
      if (child->tag == DW_TAG_lexical_block) {
        visitChildren(*child, caller);
      } else if (child->tag == DW_TAG_inlined_subroutine) {
        visitCall(*child, caller);
      }
    }
  }

  void visitCall(const DwarfEntry& call, const Frame& caller) {
    const Position site{call.callFile, call.callLine, call.callColumn, caller.inlinedAt,
                        caller.name};
    const Frame frame{positions_.intern(site),
                      call.linkageName.empty() ? call.name : call.linkageName};
    const auto low = labels_.find(call.lowLabel);
    const auto high = labels_.find(call.highLabel);
    if (low != labels_.end() && high != labels_.end()) {
      claim(call, frame, low->second, high->second);
    }
    visitChildren(call, frame);
  }

  const DwarfTree& tree_;
  const LabelPlaces& labels_;
  PositionTable& positions_;
  Body& body_;
  std::vector<Claim> claims_;
};

}  // namespace

void addInliningChains(const DwarfTree& tree, const DwarfEntry& function, const LabelPlaces& labels,
                       PositionTable& positions, Body& body) {
  ChainFinder(tree, labels, positions, body).run(function);
}

}  // namespace drylaunch::ptx
